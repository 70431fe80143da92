import { createServer } from 'node:http';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { useCluster } from '../support/cluster.ts';
import { ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { uploadEnv } from '../support/faults/fake-host.ts';
import { listen } from '../support/faults/loopback.ts';
import { realHost, withRealJob } from '../support/faults/real-host.ts';
import { cases, expectCleanEnd, expectCleanEndOnFakes } from '../support/faults/steps.ts';

const title = '$title, made to $fault, ends in time, says why and leaves nothing';

describe('on fakes', () => {
  test.concurrent.each(cases.filter(({ isFirst }) => !isFirst))(title, (step) => expectCleanEndOnFakes(step));
});

describe('on a cluster of its own', () => {
  test.each(cases.filter(({ real }) => real === 'own cluster'))(title, (step) =>
    withRealJob((job) =>
      expectCleanEnd(realHost, job, step, {
        inputs: { cluster_name: 'faulty', workers: '0', tune: 'true' },
        env: step.outlastsKind && { FAULT_FILE: '' },
      }),
    ),
  );
});

describe('on a reused cluster', () => {
  const cluster = useCluster('reused', ['--workers=0', '--registry=false', '--guards=off']);
  beforeAll(() => ensureImage(testImages.busybox));

  test.each(cases.filter(({ real }) => real === 'any cluster'))(title, async (step) => {
    const inputs = { cluster_name: cluster.name, workers: '0', existing: 'reuse' };
    const artifacts = await listen(createServer((_, response) => response.writeHead(409).end('{}')));
    const env = uploadEnv(`http://127.0.0.1:${artifacts.port}`);
    await withRealJob((job) => expectCleanEnd(realHost, job, step, { inputs, env })).finally(artifacts.close);

    await cluster.kubectl(['wait', '--for=delete', '--timeout=90s', 'namespace/kindguard']);
    expect(await cluster.kubectl(['get', 'pods', '--all-namespaces', '--output=name'])).not.toMatch(/kindguard/);
    const hosts = 'find /etc/containerd -name hosts.toml';
    expect(await cluster.docker(['exec', cluster.nodes.controlPlane, 'sh', '-c', hosts])).toBe('');
  });
});
