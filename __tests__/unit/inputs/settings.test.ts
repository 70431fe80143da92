import { expect, test } from '@jest/globals';
import { inputNames, inputs, type InputName } from '../../../src/inputs/inputs.ts';
import { parseSettings } from '../../../src/inputs/settings.ts';
import { problemsOf } from '../../support/inputs.ts';

const hash = 'ab'.repeat(32);

/** For each input: a text, the value that it gives, and texts that are refused. */
const cases: Record<Exclude<InputName, 'job_status'>, [string, unknown, ...string[]]> = {
  baseline: ['False', false, 'no'],
  job_matrix: ['{ "os": "a" }', '{ "os": "a" }'],
  version: ['0.30.0', 'v0.30.0', 'latest', '0.30', 'v0.30.0/../x'],
  version_file: [' .tool-versions\n', '.tool-versions'],
  kubectl_version: ['v1.38.0-rc.1', 'v1.38.0-rc.1', 'stable'],
  node_image: ['mirror.test:5000/node:v1.35.0', 'mirror.test:5000/node:v1.35.0', '--privileged', 'a b'],
  config: ['  kind: Cluster\n  name: a\n', '  kind: Cluster\n  name: a\n'],
  cluster_name: ['e2e-1.a', 'e2e-1.a', 'E2E', 'a_b', '-a', 'a.', 'a..b', 'a'.repeat(50)],
  kubeconfig: ['my config', 'my config'],
  wait: ['1m30s', 90_000, '60', '-1s', '5 minutes', '999h'],
  verbosity: ['3', 3, '-1', 'high'],
  install_only: ['TRUE', true, 'maybe', '1', 'yes'],
  ignore_failed_clean: ['true', true, 'echo'],
  registry: ['TLS', 'tls', 'https'],
  registry_image: ['registry:2', 'registry:2', 'registry:2 serve'],
  registry_name: ['kind-registry', 'kind-registry', 'a/b', 'a:5000'],
  registry_enable_delete: ['true', true, 'on'],
  registry_port: ['6123', 6123, '0', '65536', '50.5'],
  cloud_provider: ['true', true, 'kind'],
  workers: ['0', 0, '101', 'two'],
  kubernetes_version: ['v1.36', 'v1.36', '1', '1.36.x'],
  kind_url: ['https://mirror.test/kind', 'https://mirror.test/kind', 'file:///bin/kind', 'mirror.test/kind'],
  kind_sha256: [`sha256:${hash.toUpperCase()}`, hash, 'abc'],
  kubectl_url: ['http://127.0.0.1:8080/kubectl', 'http://127.0.0.1:8080/kubectl', 'ftp://mirror.test/kubectl'],
  kubectl_sha256: [hash, hash, `${hash}0`],
  kubectl_image: [`kubectl@sha256:${hash}`, `kubectl@sha256:${hash}`, 'kubectl:v1.37.1'],
  registry_tls_port: ['443', 443, 'tls'],
  registry_trust: ['False', false, 'no'],
  load_images: ['a:1\r\n\r\n# later\r\n  my image.tar \r\n', ['a:1', 'my image.tar']],
  existing: ['reuse', 'reuse', 'delete'],
  tune: ['false', false, 'off'],
  checks: ['e2e/checks.yaml\r\n  my tests\n', ['e2e/checks.yaml', 'my tests']],
  helmreleases: ['apps/demo-*\nother', ['apps/demo-*', 'other'], 'a/b/c', 'a, b'],
  guards: ['strict', 'strict', 'true'],
  audit: ['false', false, 'off'],
  diagnostics: ['never', 'never', 'false'],
  reveal: ['true', true, 'yes'],
  test_reports: ['out/**/*.xml\r\n my report.json\n', ['out/**/*.xml', 'my report.json']],
};

test.each(Object.entries(cases))('%s is parsed, and refused when it is wrong', (name, [text, value, ...wrong]) => {
  expect(parseSettings({ [name]: text })).toHaveProperty(name, value);
  for (const each of wrong) {
    expect(problemsOf(() => parseSettings({ [name]: each }))).toEqual([
      { subject: name, message: expect.stringMatching(/cannot be used\. Expected \S/) },
    ]);
  }
});

test('empty inputs mean the defaults', () => {
  const settings = parseSettings(Object.fromEntries(inputNames.map((name) => [name, ' \n'])));
  expect(settings).toEqual(parseSettings({}));
  expect(settings).toMatchObject({ wait: 300_000, registry: 'true', existing: 'refuse', guards: 'fail', tune: true });
});

test.each(['false', 'False', ''])('install_only: %j creates the cluster', (text) => {
  expect(parseSettings({ install_only: text }).install_only).toBe(false);
});

test('every switch refuses a word that is neither true nor false, and all are named at once', () => {
  const switches = inputNames.filter((name) => inputs[name].form === 'switch');
  const problems = problemsOf(() => parseSettings(Object.fromEntries(switches.map((name) => [name, 'maybe']))));
  expect(problems.map(({ subject }) => subject)).toEqual(switches);
});

test('a wrong address is not repeated, since it may hold a password', () => {
  const [problem] = problemsOf(() => parseSettings({ kind_url: 'htps://me:secret@mirror.test' }));
  expect(problem?.message).not.toContain('secret');
});
