node-option:
  - import=tsx
  # With require(esm), mocha would load a second copy of each module that the product imports lazily.
  - no-experimental-require-module
require: test/support/hooks.ts
timeout: 30000
slow: 5000
fail-zero: true
