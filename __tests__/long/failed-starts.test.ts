import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { actionStep, runWorkflow } from '../support/act.ts';
import { docker } from '../support/docker.ts';
import { nothing, watchForRemains } from '../support/remains.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

test('a node that never gets Ready fails main with its reason, and nothing is left', async () => {
  const remains = await watchForRemains(sandbox, 'unready');
  // containerd loads only the first network configuration, and this worker's is broken.
  const hostPath = sandbox.write('broken.conflist', '{');
  const nodes = [
    { role: 'control-plane' },
    { role: 'worker', extraMounts: [{ hostPath, containerPath: '/etc/cni/net.d/00-broken.conflist', readOnly: true }] },
  ];
  const { steps, annotations } = await runWorkflow(sandbox, [
    actionStep({
      cluster_name: 'unready',
      config: JSON.stringify({ nodes }),
      wait: '5s',
      registry: 'false',
      diagnostics: 'never',
    }),
  ]);

  expect(steps).toMatchObject({ 'Main kindguard': 'failure', 'Post kindguard': 'success' });
  expect(annotations).toContainEqual(
    expect.objectContaining({
      level: 'error',
      title: 'ready',
      message: expect.stringMatching(
        /^node unready-worker: .*after 5s: unready-worker is not Ready: .*cni plugin not initialized/,
      ),
    }),
  );
  expect(await remains()).toEqual(nothing);
});

test('a wrong checksum fails main before anything is created', async () => {
  const remains = await watchForRemains(sandbox, 'checksum');
  const since = String(Date.now() / 1000);
  const { steps, annotations } = await runWorkflow(sandbox, [
    actionStep({ cluster_name: 'checksum', kubectl_sha256: '0'.repeat(64) }),
  ]);

  expect(steps).toMatchObject({ 'Main kindguard': 'failure', 'Post kindguard': 'success' });
  expect(annotations).toEqual([
    expect.objectContaining({ message: expect.stringMatching(/^wrong checksum: kubectl .* 0{64} was expected/) }),
  ]);
  expect(
    await docker(['events', `--since=${since}`, '--until=0s', '--filter=type=container', '--filter=event=create']),
  ).toBe('');
  expect(await remains()).toEqual(nothing);
});
