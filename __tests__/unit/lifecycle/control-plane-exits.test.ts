import { describe, expect, test } from '@jest/globals';
import { nodesOf, readKindConfig } from '../../../src/kind/config/read.ts';
import { findingFor } from '../../../src/lifecycle/control-plane-exits.ts';

const config = `featureGates:
  Known: true
  Gone: true
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer:
      extraArgs:
        address: 0.0.0.0
        enable-admission-plugins: Nope
    scheduler:
      extraArgs:
        # address: 127.0.0.1
        address-like: x
        "address": 0.0.0.0
    etcd: { local: { extraArgs: { no-such: x } } }
nodes:
  - role: control-plane
    kubeadmConfigPatchesJSON6902:
      - kind: ClusterConfiguration
        patch: |
          - op: add
            path: /controllerManager/extraArgs/-
            value: { name: port, value: '0' }
`;

/** Each line is written so many seconds after the one before. */
function findingOf(container: string, lines: string[], { text = config, gap = 0 } = {}) {
  const user = readKindConfig(text);
  const log = lines.map((line, index) => `${new Date(index * gap * 1000).toISOString()} stderr F ${line}\n`).join('');
  const run = { node: 'e2e-control-plane', file: `/var/log/pods/kube-system_pod_uid/${container}/2.log`, log };
  return findingFor(run, { user, nodes: nodesOf('e2e', user.config.nodes) });
}

const usage = ['Usage:', '  program [flags]', '', 'Generic flags:', '      --port int   An invalid one is an error.'];

describe.each([
  ['LF', config],
  ['CRLF', config.replaceAll('\n', '\r\n')],
])('in a config with %s', (_, text) => {
  test.each([
    ['kube-scheduler', 'Error: unknown flag: --address', 15],
    ['kube-apiserver', 'Error: unknown flag: --address', 9],
    ['kube-controller-manager', 'Error: unknown flag: --port', 24],
    ['kube-apiserver', 'Error: enable-admission-plugins plugin "Nope" is unknown', 10],
    ['kube-scheduler', 'Error: invalid argument "Gone=true,Known=true": unrecognized feature gate: Gone', 3],
    ['kube-controller-manager', 'Error: unknown flag: --address', undefined],
    ['kube-scheduler', 'Error: listen tcp: bind: address already in use', undefined],
  ])('%s with "%s" points at line %s', (container, error, line) => {
    const finding = findingOf(container, [...usage, error], { text });
    expect(finding?.message).toBe(`${container} has exited 3 times, so the cluster cannot start: ${error}`);
    expect(finding?.line).toBe(line);
  });
});

test('the complaint may stand above the usage', () => {
  expect(findingOf('etcd', ['flag provided but not defined: -no-such', ...usage])).toMatchObject({
    message: expect.stringMatching(/not defined: -no-such$/),
    line: 16,
    advice: [expect.stringContaining('Remove or correct "no-such", on line 16 of the kind config.')],
  });
});

test('a run that waited for a slow API server does not end the start', () => {
  const lines = ['Starting', 'Error: failed to wait for apiserver being healthy: timed out waiting for the condition'];
  expect(findingOf('kube-controller-manager', lines, { gap: 10 })).toBeUndefined();
});

test('a container that logged nothing is still named', () => {
  expect(findingOf('etcd', [])?.message).toMatch(/^etcd has exited .* it logged nothing$/);
});
