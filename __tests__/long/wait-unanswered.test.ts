import { expect, test } from '@jest/globals';
import { useCluster } from '../support/cluster.ts';
import { applyIn } from '../support/gated-objects.ts';

const cluster = useCluster('unanswered', ['--workers=0', '--registry=false']);

test('a wait whose API server stops answering ends as unknown, and does not go on to look for causes', async () => {
  const spec = { type: 'LoadBalancer', ports: [{ port: 80 }] };
  await applyIn(cluster, 'default', { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec });
  const args = ['wait', '--namespace=default', '--within=8s', '--format=json'];
  const midway = cluster.sandbox.start(args);
  await new Promise((resolve) =>
    midway.stderr.on('data', (chunk: Buffer) => chunk.includes('has no address') && resolve(undefined)),
  );
  await cluster.docker(['pause', cluster.nodes.controlPlane]);
  try {
    for (const { exitCode, stdout, stderr } of await Promise.all([midway, cluster.sandbox.start(args)])) {
      expect({ exitCode, ...(JSON.parse(stdout) as object) }).toMatchObject({
        exitCode: 1,
        findings: [{ outcome: 'unknown', message: expect.stringContaining('could not be read') }],
      });
      expect(stderr).not.toContain('Find the causes');
    }
  } finally {
    await cluster.docker(['unpause', cluster.nodes.controlPlane]);
  }
});
