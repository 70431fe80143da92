import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// A folder may import only from the folders after it.
const layers = [
  'commands',
  'lifecycle',
  'github',
  'checks',
  'diagnostics',
  'guards',
  'recording',
  'registry',
  'cluster',
  'tools',
  'report',
  'base',
];
const entries = ['main', 'post', 'cli', 'recorder', 'uploader'];

const importsPointDown = layers.map((layer, index) => ({
  files: [`src/${layer}/**`, `src/${layer}.ts`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${[...entries, ...layers.slice(0, index)].join('|')})(/|\\.ts$)`,
            message: `${layer} may import only from: ${layers.slice(index + 1).join(', ') || 'libraries'}.`,
          },
        ],
      },
    ],
  },
}));

export default defineConfig(
  { ignores: ['dist/', '.tools/', 'coverage/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    // Jest's asymmetric matchers and parsed output are untyped, and a wrong guess fails the test anyway.
    files: ['__tests__/**/*.ts'],
    rules: {
      '@typescript-eslint/no-non-null-assertion': 'off',
      '@typescript-eslint/no-unsafe-assignment': 'off',
    },
  },
  importsPointDown,
);
