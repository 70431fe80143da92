import { basename } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { loadText, problemsOf, withSteps } from '../../../support/checks-file.ts';

const configMap = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n';

test('every problem is reported at once, with its file, line and column', () => {
  const text = withSteps(
    'objetc: { of: pod/a }',
    'object: { of: pod/a, mach: {}, expr: "1 +" }\nwithin: 90',
    'rollout: ${{ image.ref }}',
    'apply: [missing.yaml, there.yaml]',
  );
  const problems = problemsOf(text, { files: { 'there.yaml': `${configMap}data: { a: '\${{ nodes.wroker }}' }\n` } });
  expect(problems.map(({ file = '', line, column, message }) => [basename(file), line, column, message])).toEqual([
    ['checks.yaml', 4, 9, 'unknown key "objetc". Did you mean "object"?'],
    ['checks.yaml', 5, 30, 'unknown key "mach". Did you mean "match"?'],
    ['checks.yaml', 5, 46, expect.stringContaining('not valid CEL')],
    ['checks.yaml', 6, 17, expect.stringContaining('with a unit')],
    ['checks.yaml', 7, 18, expect.stringContaining('nothing before this step saves "image"')],
    ['checks.yaml', 8, 17, expect.stringContaining('missing.yaml does not exist')],
    ['there.yaml', 4, 12, 'nodes has no "wroker". Did you mean "worker"?'],
  ]);
});

test("the file's within is a duration, may come from env, and is two minutes by default", () => {
  const steps = withSteps('run: a');
  expect(loadText(steps).within).toBe(120_000);
  expect(loadText(`within: \${{ env.WITHIN }}\n${steps}`, { env: { WITHIN: '4m' } }).within).toBe(240_000);
  expect(problemsOf(`within: 240\n${steps}`)).toMatchObject([
    { line: 1, message: expect.stringContaining('with a unit') },
  ]);
});

test.each([
  ['name: nothing', 'the step does nothing'],
  ['run: a\nrollout: deploy/a', 'a step has one verb'],
  ['run: a\nholds: 1s', 'acts once'],
  ['rollout: deploy/a\nsave: a', 'no result to save'],
  ['run: a\nsave: nodes', 'Choose another name'],
  ['run: a\nsave: namespace', 'Choose another name'],
  ['run: a\nsave: list', 'Choose another name'],
  ['run: a\nsave: my-name', 'letters, digits'],
  ['run: a\nwithin: 5 minutes', 'is not a duration'],
  ['run: echo ${{ nodes.worker }}', 'Pass it in "env"'],
  ['run: { command: a, copy: { checks.yaml: /a } }', 'needs "node"'],
  ['run: { command: a, node: worker, copy: { none: /a } }', 'none does not exist'],
  ['run: { command: a, env: { a-b: c } }', 'name of a variable'],
  ['run: 7', 'must be text or a map, and is a number. Put it in quotes.'],
  ['rollout: web', 'must be kind/name'],
  ['rollout: deploy/${{ env.UNSET }}', 'UNSET is not set'],
  ['rollout: deploy/${{ secrets.A }}', 'Pass it in through env'],
  ['rollout: deploy/${{ a + b }}', 'takes one path'],
  ['object: {}', 'needs one of: of, kind'],
  ['object: { of: pod/a, kind: pod }', 'cannot stand with "of"'],
  ['object: { of: pod/a, absent: true, match: {} }', 'cannot stand with "absent"'],
  ["object: { of: pod/a, expr: \"'${{ nodes.worker }}' == 'a'\" }", 'CEL has the same names'],
  ['object: { of: pod/a, expr: objcet.a }', 'Did you mean "object"?'],
  ['object: { of: pod/a, expr: 1 + 1 }', 'Make it a condition'],
  ['object: { of: pod/a, conditions: { Ready: { staus: x } } }', 'Did you mean "status"?'],
  ['object: { of: "pod/web-*", absent: true }', 'no object can be named "web-*"'],
  ['delete: "pod/web-{a,b}"', 'no object can be named "web-{a,b}"'],
  ['file: { node: worker, path: /var/*.tmp, absent: true }', 'would always be absent'],
  ['baseline: { name: a, paths: [/var/**/a] }', 'no other pattern than "*"'],
  ['log: { of: pod/a, matches: "(" }', 'missing closing ): `(`'],
  ['log: { of: pod/a }', 'needs one of: contains, matches'],
  ['file: { path: /a }', 'is missing'],
  ['file: { node: worker, path: /a, mode: 644 }', 'with a leading 0'],
  ['http: { pod: a, absent: true }', 'needs "contains" or "matches"'],
  ['webhook: { name: a, mutated: "true" }', 'needs "probe"'],
  ['apply: { kind: Pod, metadata: { name: a } }', 'is missing'],
  ['delete: e2e/none.yaml', 'does not exist'],
  ['denied: { patch: { of: cm/a, file: none.yaml } }', 'does not exist'],
  ['denied: { patch: { of: cm/a, merge: {}, revert: true } }', 'unknown key "revert"'],
  ['patch: { of: cm/a, json: [{ op: set, path: /a }] }', 'must be one of: add'],
  ['run: { command: a, exit: 256 }', 'must be at most 255'],
  ['apply: { kustomize: none }', 'none does not exist'],
  ['apply: { kustomize: . }', 'has no kustomization.yaml'],
  ['apply: { url: "https://example.com/a.yaml" }', 'is missing. Add it: text'],
  ['apply: { url: "https://example.com/a.yaml", sha256: abc }', '64 hexadecimal digits'],
  [`apply: [{ url: "file:///a.yaml", sha256: ${'a'.repeat(64)} }]`, 'http or https'],
  [`apply: { url: "https://a.test", sha256: ${'a'.repeat(64)}, image: {} }`, 'unknown key "image"'],
  ['patch: { kind: cm, merge: {} }', 'needs "selector"'],
  ['patch: { of: cm/a, kind: cm, selector: a, merge: {} }', 'cannot stand with "of"'],
  ['delete: { kind: pod }', 'needs "selector"'],
  ['delete: { kind: pod, selector: " " }', 'must not be empty'],
  ['delete: { url: "https://example.com/a.yaml" }', 'needs "sha256"'],
  ['helm: { release: a }', 'needs one of: chart, uninstall'],
  ['helm: { release: --debug, uninstall: true }', 'lower-case letters'],
  ['helm: { release: a, uninstall: true, set: {} }', 'cannot stand with "uninstall"'],
  ['helm: { release: a, chart: bitnami/nginx }', 'add "repo"'],
  ['helm: { release: a, chart: . }', 'has no Chart.yaml'],
  ['helm: { release: a, chart: "oci://a.test/b", values: none.yaml }', 'none.yaml does not exist'],
  ['helm: { release: a, chart: "oci://a.test/b", set: { image.tag: dev } }', 'is one key, not a path'],
  ['ready: Cache_System', 'must be a namespace'],
  ['log: { of: pod/a, pods: some, contains: a }', 'must be one of: all, any'],
  ['http: { pod: a, pods: all }', 'needs "service"'],
  ['metric: { service: a, name: \'a{b="c"}\' }', 'Give its labels in "labels"'],
  ['metric: { service: a, name: a, value: many }', 'must be a number'],
  ['metric: { service: a, name: a, value: 0, absent: true }', 'cannot stand with "absent"'],
  ['metric: { service: a, name: a, expr: valeu > 1 }', 'Did you mean "value"?'],
  ['leftovers: { since: never }', 'no step before this one is "baseline: never"'],
])('%j is refused: %s', (step, message) => {
  expect(problemsOf(withSteps(step)).map((problem) => problem.message)).toEqual([expect.stringContaining(message)]);
});

test.each([
  ['', 'is empty'],
  ['- a\n', 'must be a map, and is a list'],
  ['version: 2\nguards: {}\n', 'needs a newer kindguard'],
  ['namespace: a\n', 'nothing to check'],
  ['guards: {}\nguards: {}\n', 'keys must be unique'],
  ['guards: {}\n---\nguards: {}\n', 'one document'],
  ['guards: { helmreleases: { select: ["${{ nodes.worker }}"] } }\n', 'only env can be read here'],
  ['tests: [{ name: a, steps: [run: a] }, { name: a, steps: [run: a] }]\n', 'an earlier test has this name'],
  ['setup: [run: a]\ntests: [{ name: setup, steps: [run: a] }]\n', 'names a part of this file'],
  ['setup: [rollout: "a/${{ b.stdout }}"]\ntests: [{ name: a, steps: [{ run: a, save: b }] }]\n', 'saves "b"'],
  ['finally: ${{ nodes.all }}\n', 'must be a list'],
  ['tests: [{ name: a, steps: [] }]\n', 'must not be empty'],
  ['tests: [{ name: a, steps: [~] }]\n', 'must be a map'],
])('the file %j is refused: %s', (text, message) => {
  expect(problemsOf(text).map((problem) => problem.message)).toEqual([expect.stringContaining(message)]);
});

test('what a saved value or an earlier step decides is left for later', () => {
  const text = withSteps(
    'push: { image: a, files: { a: b }, saveArchive: a.tar }\nsave: image',
    'run: { command: a, node: worker, copy: { a.tar: /a.tar } }',
    'object: { of: deploy/a }\nsave: web',
    "object: { kind: pod, count: '${{ web.spec.replicas }}', expr: 'object.a == image.digest' }",
    'delete: deploy/web',
  );
  expect(problemsOf(text)).toEqual([]);
});

test.each([
  ['a test named as a part that the file does not have', 'tests: [{ name: setup, steps: [run: a] }]'],
  [
    'a result named as the variable of "metric"',
    withSteps('run: a\nsave: value', "object: { of: cm/a, expr: value.stdout == 'a' }"),
  ],
  [
    'an object with the keys of other forms',
    withSteps('apply: { apiVersion: a/v1, kind: A, metadata: { name: a }, kustomize: b, url: c }'),
  ],
  [
    'a finally that reads what a test saved',
    'finally: [delete: "cm/${{ a.stdout }}"]\ntests: [{ name: a, steps: [{ run: a, save: a }] }]',
  ],
])('%s is valid', (_, text) => {
  expect(problemsOf(text)).toEqual([]);
});

test('a values file is validated at its own lines', () => {
  const files = { 'list.yaml': '- a\n', 'empty.yaml': '# none\n', 'unset.yaml': 'a: 1\nb: ${{ env.UNSET }}\n' };
  const text = withSteps(
    'helm: { release: a, chart: b, repo: "https://a.test", values: [list.yaml, empty.yaml, unset.yaml] }',
  );
  expect(problemsOf(text, { files }).map(({ file = '', line }) => [basename(file), line])).toEqual([
    ['list.yaml', 1],
    ['unset.yaml', 2],
  ]);
});

test('a value from the environment is validated, and is not shown', () => {
  const problems = problemsOf(withSteps('run: a\nwithin: ${{ env.SOON }}'), { env: { SOON: 'very-secret' } });
  expect(problems).toMatchObject([
    { line: 5, message: expect.stringContaining('"${{ env.SOON }}" is not a duration') },
  ]);
});

test("guards take their names from the environment, and keep each pattern's line", () => {
  const text = 'guards:\n  helmreleases:\n    namespace: tenant\n    select:\n      - ${{ env.PARENT }}-*\n';
  expect(loadText(text, { env: { PARENT: 'demo' } }).guards?.helmreleases).toMatchObject([
    { kind: 'select', pattern: 'tenant/demo-*', line: 5 },
  ]);
});

describe('--test', () => {
  const text = `tests:
  - { name: first, steps: [{ run: a, save: a }] }
  - { name: second, steps: [rollout: 'deploy/\${{ a.stdout }}'] }`;

  test('keeps the tests that it names', () => {
    expect(loadText(text, { only: ['first'] }).tests.map(({ name }) => name)).toEqual(['first']);
  });

  test.each([
    ['frist', 'Did you mean "first"?'],
    ['second', 'nothing before this step saves "a"'],
  ])('%s is refused: %s', (name, message) => {
    expect(problemsOf(text, { only: [name] })).toMatchObject([{ message: expect.stringContaining(message) }]);
  });
});

describe('a file as people save it', () => {
  const clean = withSteps('name: café\nobject: { of: cm/a, match: { data: { a: b } } }\nwithin: 5s');
  const stepsOf = (text: string | Uint8Array) => loadText(text).tests[0]?.steps.map(({ fields }) => fields);

  test.each([
    ['CRLF and a BOM', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
    ['document markers', `---\n${clean}---\n`],
    [
      'quotes and a merge key',
      withSteps('"name": \'café\'\n<<: { within: 5s }\nobject: { of: cm/a, match: { data: { a: "b" } } }'),
    ],
  ])('with %s means the same', (_, text) => {
    expect(stepsOf(text)).toEqual(stepsOf(clean));
  });
});
