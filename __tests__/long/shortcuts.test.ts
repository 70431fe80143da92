import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { minorOf, versionOfImage } from '../../src/tools/versions.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { testInputs } from '../support/environment.ts';

const cluster = describeCluster('tuned');
const onControlPlane = (...command: string[]) => cluster.docker(['exec', cluster.nodes.controlPlane, ...command]);
let log: string;

// Every other cluster of these tests has kubeadm's v1beta3 where the node image is older than 1.36. kind chooses the
// form by the version that the node reports, so this one reports 1.36, and the real kubeadm runs with v1beta4.
beforeAll(async () => {
  const version = versionOfImage(testInputs.node_image ?? '');
  const isOlder = version !== undefined && minorOf(version) < 36;
  const extraMounts = isOlder
    ? [{ hostPath: cluster.sandbox.write('version', 'v1.36.0\n'), containerPath: '/kind/version' }]
    : [];
  const patch = {
    kind: 'ClusterConfiguration',
    kubernetesVersion: isOlder ? version : undefined,
    controllerManager: { extraArgs: { 'kube-api-burst': '77' } },
  };
  const config = {
    kubeadmConfigPatches: [JSON.stringify(patch)],
    nodes: ['control-plane', 'worker'].map((role) => ({ role, extraMounts })),
  };
  log = succeeded(await cluster.up([`--config=${JSON.stringify(config)}`, '--registry=false', '--verbosity=3'])).stderr;
});
afterAll(async () => {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
});

test('the real kubeadm accepts the shortcuts in the v1beta4 form', async () => {
  expect(await onControlPlane('cat', '/kind/kubeadm.conf')).toContain('apiVersion: kubeadm.k8s.io/v1beta4');
  expect(await onControlPlane('kubeadm', 'config', 'validate', '--config=/kind/kubeadm.conf')).toBe('ok');
  expect(log).not.toContain('is left out');
});

test("the shortcuts reach the control plane beside kind's own flags, and a user's patch wins over them", async () => {
  const flags = await onControlPlane('cat', '/etc/kubernetes/manifests/kube-controller-manager.yaml');
  expect(flags.match(/--(leader-elect|kube-api-burst|enable-hostpath-provisioner)=.*/g)?.sort()).toEqual([
    '--enable-hostpath-provisioner=true',
    '--kube-api-burst=77',
    '--leader-elect=false',
  ]);
});

test("kubeadm's verbose log is shown without the bootstrap token", () => {
  expect(log).toContain('[token]');
  expect(log).not.toMatch(/abcdef\.0123456789abcdef|LS0tLS1CRUdJT/);
});
