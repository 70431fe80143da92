import { afterAll, expect, test } from '@jest/globals';
import { poll } from '../../src/base/poll.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { nothing, watchForRemains } from '../support/remains.ts';

const broken = describeCluster('old-flag');
const shaky = describeCluster('shaky');
afterAll(async () => {
  for (const { kindguard, sandbox } of [broken, shaky]) {
    await kindguard(['down']);
    sandbox.remove();
  }
});

test("a flag that the controller manager no longer has ends the start, with its words and the config's line", async () => {
  const remains = await watchForRemains(broken.sandbox, broken.name);
  broken.sandbox.write(
    'kind.yaml',
    `kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs:
        node-monitor-period: 5s
        pod-eviction-timeout: 1m
`,
  );
  const { code, findings } = await broken.up(['--config=kind.yaml', '--registry=false']);

  expect(code).toBe(1);
  expect(findings.filter(({ outcome }) => outcome === 'fail')).toMatchObject([
    {
      subject: broken.nodes.controlPlane,
      message: expect.stringMatching(/^kube-controller-manager has exited .*unknown flag: --pod-eviction-timeout\n/),
      file: 'kind.yaml',
      line: 9,
    },
  ]);
  expect(await remains()).toEqual(nothing);
});

test('a controller manager that dies twice, and then works, does not end the start', async () => {
  const starting = shaky.up(['--workers=0', '--registry=false', '--guards=off']);
  const kill = 'pid=$(pidof kube-controller-manager) && test "$pid" != "$1" && kill -9 "$pid" && echo "$pid"';
  const killAnother = (last: string) =>
    poll({ within: 120_000, signal: new AbortController().signal }, () =>
      shaky.docker(['exec', shaky.nodes.controlPlane, 'bash', '-c', kill, 'bash', last]),
    );
  await killAnother(await killAnother(''));

  succeeded(await starting);
  const runs = 'ls /var/log/pods/kube-system_kube-controller-manager-*/*';
  expect(await shaky.docker(['exec', shaky.nodes.controlPlane, 'sh', '-c', runs])).toMatch(/^[2-9]\.log$/m);
});
