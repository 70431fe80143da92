import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// A folder may import only from the folders after it.
const layers = [
  ...[
    'commands',
    'lifecycle',
    'inputs',
    'checks',
    'replay',
    'diagnostics',
    'trace',
    'places',
    'causes',
    'baseline',
    'failures',
    'guards',
    'analysers',
  ],
  ...[
    'history',
    'wait',
    'recording',
    'readiness',
    'suites',
    'webhooks',
    'registry',
    'cloud-provider',
    'kind',
    'docker',
    'kube',
  ],
  ...['github', 'report', 'tools', 'session', 'credentials', 'base'],
];
const entries = ['main', 'post', 'cli', 'recorder', 'uploader', 'baseline-maker', 'cache-client', 'load-balancers'];

const refuseImports = (pattern, message) => ({
  // Unlike no-restricted-imports, this sees `import()` too.
  selector: `:matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value=/${pattern.replaceAll('/', '\\u002f')}/]`,
  message,
});

const impurities = [
  {
    selector: String.raw`ImportDeclaration[importKind!=type][source.value=/^node:(fs|net|dns|http|child_process|timers)|\u002f(api|process|files|poll|session|kube\u002flogs|docker\u002f.*)\.ts$/]`,
    message: 'A judge is a pure function of the recording. Read in a source.',
  },
  {
    selector: ':matches(MemberExpression[property.name=now], NewExpression[callee.name=Date][arguments.length=0])',
    message: "A judge does not read the clock. Use the recording's endedAt.",
  },
];

function rulesOf(layer, ...more) {
  const index = layers.indexOf(layer);
  const upwards = refuseImports(
    String.raw`^(\.\./)+(${[...entries, ...layers.slice(0, index)].join('|')})(/|\.ts$)`,
    `${layer} may import only from: ${layers.slice(index + 1).join(', ') || 'libraries'}.`,
  );
  return { 'no-restricted-syntax': ['error', upwards, ...more] };
}

const tree = [
  {
    files: ['src/**/*.ts'],
    ignores: entries.map((entry) => `src/${entry}.ts`),
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'Program',
          message: 'Move this file into a layer, or give its folder a place in eslint.config.js.',
        },
      ],
    },
  },
  ...layers.map((layer) => ({ files: [`src/${layer}/**`], rules: rulesOf(layer) })),
  ...['trace', 'causes', 'baseline', 'failures', 'guards', 'analysers', 'history', 'readiness'].map((layer) => ({
    files: [`src/${layer}/**`],
    rules: rulesOf(layer, ...impurities),
  })),
  {
    files: ['src/analysers/*/**'],
    rules: rulesOf(
      'analysers',
      ...impurities,
      refuseImports(
        String.raw`^\.\./[\w-]+/|/analysers\.ts$`,
        'No analyser imports another. What two need belongs in history/.',
      ),
    ),
  },
  ...['lifecycle', 'inputs'].map((layer) => ({
    files: [`src/${layer}/**`],
    rules: rulesOf(layer, refuseImports(String.raw`/registry/(?!registry\.ts)`, 'Go through registry/registry.ts.')),
  })),
];

export default defineConfig(
  { ignores: ['dist/', '.tools/', 'coverage/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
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
  tree,
);
