import { describe, expect, test } from '@jest/globals';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { makePlan } from '../../../src/inputs/plan.ts';
import { pins } from '../../../src/tools/pins.ts';
import { problemsOf, useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();
const plan = (inputs: RawInputs, fallbackName?: string) => makePlan(worldWith(sandbox.env), inputs, fallbackName);
const [newest] = pins.nodeImages[pins.kind]!;

test('no inputs give two nodes and both registries', () => {
  expect(plan({})).toMatchObject({
    name: 'kind',
    nodes: [{ name: 'kind-control-plane' }, { name: 'kind-worker' }],
    nodeImages: [newest],
    registry: { schemes: ['http', 'tls'], image: pins.registryImage, alias: 'kind-registry' },
    warnings: [],
  });
});

test('workers are numbered as kind numbers them, and never added to a config', () => {
  const names = (inputs: RawInputs) => plan(inputs).nodes.map(({ name }) => name);
  expect(names({ workers: '2' })).toEqual(['kind-control-plane', 'kind-worker', 'kind-worker2']);
  expect(names({ config: 'kind: Cluster' })).toEqual(['kind-control-plane']);
});

test("the name is the input's, else the config's, else the fallback", () => {
  expect(plan({ cluster_name: 'input', config: 'name: config' }, 'variable').name).toBe('input');
  expect(plan({ config: 'name: config' }, 'variable').name).toBe('config');
  expect(plan({}, 'variable').name).toBe('variable');
  expect(problemsOf(() => plan({ config: 'kind: Cluster\nname: ${NAME}' }))).toMatchObject([{ line: 2 }]);
  expect(problemsOf(() => plan({}, 'My_Cluster'))).toMatchObject([{ subject: 'KIND_CLUSTER_NAME' }]);
});

test("node_image wins over the config's image, and that over the pin", () => {
  const config = 'nodes: [{ image: own:1 }, { role: worker }]';
  expect(plan({ config }).nodeImages).toEqual(['own:1', newest]);
  expect(plan({ config, node_image: 'input:1' }).nodeImages).toEqual(['input:1']);
});

test.each<[RawInputs, string]>([
  [{ config: 'kind: Cluster', workers: '0' }, 'workers'],
  [{ install_only: 'true', checks: 'checks.yaml' }, 'checks'],
  [{ kubectl_url: 'https://mirror.test/k', kubectl_image: `k@sha256:${'0'.repeat(64)}` }, 'kubectl_image'],
  [{ registry_port: '6000', registry_tls_port: '6000' }, 'registry_tls_port'],
  [{ node_image: 'kindest/node:v1.35.0', kubernetes_version: '1.36' }, 'kubernetes_version'],
  [{ version_file: 'missing' }, 'version_file'],
  [{ config: 'missing.yaml' }, 'config'],
  [{ load_images: `busybox@sha256:${'0'.repeat(64)}` }, 'load_images'],
  [{ load_images: '0123456789ab' }, 'load_images'],
])('%j is refused for %s', (inputs, subject) => {
  expect(problemsOf(() => plan(inputs))).toMatchObject([{ subject }]);
});

describe('warnings', () => {
  test('a kubeadm patch that kind would skip is named at its line', () => {
    const config = [
      'kubeadmConfigPatches:',
      '  - "kind: ClusterConfiguration"',
      '  - "apiVersion: kubelet.config.k8s.io/v1beta1"',
      '  - "apiVersion: kubeadm.k8s.io/v1beta3"',
      'nodes:',
      '  - kubeadmConfigPatchesJSON6902:',
      '      - { group: kubeadm.k8s.io, version: v1beta4 }',
    ].join('\n');
    const warned = (image: string) => plan({ config, node_image: image }).warnings;
    expect(warned('kindest/node:v1.36.0')).toMatchObject([
      { line: 4, message: expect.stringContaining('use v1beta4') },
    ]);
    expect(warned('kindest/node:v1.35.8')).toMatchObject([
      { line: 7, message: expect.stringContaining('use v1beta3') },
    ]);
    expect(warned('own:latest')).toEqual([]);
  });
});

test('a shortcut is left out where it would clash with the config', () => {
  const chosen = (inputs: RawInputs) => plan(inputs).shortcuts.map(({ name }) => name);
  expect(chosen({})).toEqual(expect.arrayContaining(['leader-election', 'kubelet-restart']));
  expect(chosen({ config: 'nodes: [{}, {}]' })).not.toContain('leader-election');
  expect(chosen({ config: 'networking: { kubeProxyMode: none }' })).not.toContain('kubelet-restart');
  expect(chosen({ tune: 'false' })).toEqual([]);
});

test('an old mirrors patch is refused only while the registry is on', () => {
  const config = `containerdConfigPatches: ['[plugins."io.containerd.grpc.v1.cri".registry.mirrors."reg.test"]']`;
  expect(problemsOf(() => plan({ config }))).toMatchObject([{ message: expect.stringContaining('"registry: false"') }]);
  expect(plan({ config, registry: 'false' }).registry).toBeUndefined();
});
