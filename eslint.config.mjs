import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { importX, createNodeResolver } from 'eslint-plugin-import-x';
import ts from 'typescript-eslint';

/** What each part of `src/` may import besides itself. See docs/architecture.md. */
const base = ['guard', 'chat', 'mcp'];
const layers = {
  editor: ['agent', 'tools', 'models', ...base, 'vscode', 'protocol'],
  agent: ['tools', 'models', ...base],
  tools: base,
  models: base,
  guard: ['mcp'],
  chat: ['mcp'],
  mcp: [],
};

const patterns = {
  ...Object.fromEntries(Object.keys(layers).map((part) => [part, `^\\..*/${part}/`])),
  activate: '/activate\\.ts$',
  vscode: '^vscode$',
  protocol: '/webview/protocol\\.ts$',
  webview: '/webview/(?!protocol\\.ts$)',
};

function confine(files, allowed, typesOnly = []) {
  const forbidden = Object.entries(patterns)
    .filter(([part]) => !allowed.includes(part))
    .map(([part, regex]) => ({
      regex,
      allowTypeImports: typesOnly.includes(part),
      message: `This part may not import from "${part}". See docs/architecture.md.`,
    }));
  return {
    files: [files],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns: forbidden }] },
  };
}

export default defineConfig(
  { ignores: ['dist', '.tools'] },
  js.configs.recommended,
  {
    files: ['**/*.mjs'],
    languageOptions: { globals: { console: 'readonly', process: 'readonly' } },
  },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      // MCP 2026-07-28 deprecates Roots and Sampling, which this product exists to support.
      '@typescript-eslint/no-deprecated': 'off',
    },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/resolver-next': [createNodeResolver()],
    },
    rules: { 'import-x/no-cycle': ['error', { ignoreExternal: true }] },
  },
  ...Object.entries(layers).map(([part, below]) =>
    confine(part === 'mcp' ? 'src/mcp/**/*.ts' : `src/extension/${part}/**/*.ts`, [part, ...below]),
  ),
  confine('src/webview/**/*.{ts,tsx}', [], ['chat']),
  {
    files: ['test/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
);
