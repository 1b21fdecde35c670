import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { importX, createNodeResolver } from 'eslint-plugin-import-x';
import ts from 'typescript-eslint';

/** From the top down. A part may import those in the rows below its own. See docs/architecture.md. */
const ORDER = [
  ['extension', 'cli'],
  ['core/core.ts'],
  ['core/settings.ts', 'core/language.ts'],
  ['core/servers'],
  ['core/agent'],
  ['core/tools', 'core/models'],
  ['core/permissions'],
  ['core/secrets', 'core/chat', 'core/changes'],
  ['core/storage'],
  ['mcp'],
  ['sandbox'],
  ['base'],
];

/** What a part may import besides those below it. Migrations write the formats of the parts above. */
const EXTRAS = { 'core/storage': ['core/permissions', 'core/chat'] };

const MESSAGE = 'Imports only run downwards. See docs/architecture.md.';

const VSCODE = { regex: '^vscode$' };
const SDK = { regex: '^@modelcontextprotocol/' };

const zones = ORDER.flatMap((row, at) =>
  row.map((part) => ({
    target: `src/${part}`,
    from: [...ORDER.slice(0, at + 1).flat(), 'webview']
      .filter((other) => other !== part && !EXTRAS[part]?.includes(other))
      .map((other) => `src/${other}`),
    except: part === 'extension' ? ['protocol.ts'] : [],
    message: MESSAGE,
  })),
);

function forbidImports(folders, forbidden) {
  const patterns = forbidden.map((pattern) => ({ ...pattern, message: MESSAGE }));
  return {
    files: folders.map((folder) => `src/${folder}/**/*.{ts,tsx}`),
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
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
    rules: { 'import-x/no-restricted-paths': ['error', { basePath: import.meta.dirname, zones }] },
  },
  forbidImports(['cli', 'core', 'mcp'], [VSCODE]),
  forbidImports(['sandbox', 'base'], [VSCODE, SDK]),
  forbidImports(
    ['webview'],
    [
      VSCODE,
      SDK,
      { regex: '^(\\.\\./)+(extension|cli|mcp|sandbox|core(?!/chat/))/' },
      { regex: '^(\\.\\./)+core/chat/', allowTypeImports: true },
    ],
  ),
  {
    files: ['src/webview/**/*.{ts,tsx}', 'src/extension/**/*.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...[
          'JSXText[value=/[a-z]{2}/]:not(JSXElement[openingElement.name.name="a"] > *)',
          'JSXAttribute[name.name=/^(title|label|aria-label|placeholder|alt|detail|none)$/] > Literal[value=/[a-z]/]',
          'Property[key.name=/^(title|label|description|detail|prompt|tooltip|placeHolder)$/] > Literal[value=/^[A-Z]?[a-z]+ /]',
          'CallExpression[callee.property.name=/^show\\w+Message$/] > Literal',
        ].map((selector) => ({ selector, message: 'Text for the user has to pass through t().' })),
      ],
    },
  },
  {
    files: ['src/{core,mcp}/**/*.ts'],
    // Only Linux has epochs.
    ignores: ['src/core/changes/epochs.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'MemberExpression[object.name="fs"][property.name=/^rename/]:not(CallExpression[callee.name="retryWhileHeld"] *)',
          message: 'On Windows a scanner can fail a rename. Use one of those in base/windows/.',
        },
      ],
    },
  },
  {
    files: ['test/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
);
