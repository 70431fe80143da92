import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { readJson } from '../../src/base/files.ts';
import type { ProcessId } from '../../src/session/processes.ts';
import { explained, loadImages } from '../support/cause-cases.ts';
import { describeCluster, succeeded, type TestCluster } from '../support/cluster.ts';
import { testImages } from '../support/environment.ts';

let cluster: TestCluster;

async function runFailing(name: string, script: string): Promise<void> {
  await cluster.kubectl([
    'run',
    name,
    `--image=${testImages.busybox}`,
    '--restart=Never',
    '--command',
    '--',
    'sh',
    '-c',
    `${script}; exit 1`,
  ]);
  await cluster.kubectl(['wait', `pod/${name}`, '--for=jsonpath={.status.phase}=Failed', '--timeout=90s']);
}

const failed = (name: string, words: string) =>
  expect.objectContaining({ subject: `default/pod/${name}`, active: true, message: expect.stringContaining(words) });

beforeEach(async () => {
  cluster = describeCluster('degraded');
  succeeded(await cluster.up(['--workers=0', '--registry=false']));
  await loadImages(cluster, testImages.busybox);
  await runFailing('early', 'echo "fatal: cannot open /etc/app.conf"');
  expect(await explained(cluster)).toMatchObject({ causes: [failed('early', '/etc/app.conf')], unread: [] });
});
afterEach(async () => {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
});

test('binary data and lines of 10 MB hide no reason, and a killed recorder costs only what came after', async () => {
  const longLine = `head -c 10000000 /dev/zero | tr '\\0' x; echo`;
  await runFailing(
    'noisy',
    `head -c 1000000 /dev/urandom; echo; ${longLine}; sleep 3; echo "error: the schema is too old"`,
  );
  expect((await explained(cluster)).causes).toContainEqual(failed('noisy', 'the schema is too old'));

  process.kill((readJson(join(cluster.session().folder, 'recorder.process')) as ProcessId).pid, 'SIGKILL');
  await runFailing('late', 'true');
  const { causes, unread } = await explained(cluster);
  expect(causes).toEqual(expect.arrayContaining([failed('early', '/etc/app.conf'), failed('late', 'exit code 1')]));
  expect(unread).toContainEqual(expect.stringMatching(/^part of the history: .*recorder/));
});

test('an API server that has stopped is a cause beside the earlier ones, and a deleted cluster is none', async () => {
  const node = cluster.nodes.controlPlane;
  await cluster.docker([
    'exec',
    node,
    'sh',
    '-c',
    'rm /etc/kubernetes/manifests/kube-apiserver.yaml; systemctl stop kubelet; pkill -KILL kube-apiserver',
  ]);
  // An outage has to last to count.
  await sleep(5000);
  const stopped = await explained(cluster);
  expect(stopped.causes).toEqual(
    expect.arrayContaining([
      failed('early', '/etc/app.conf'),
      expect.objectContaining({ reason: 'api-server-down', active: true }),
    ]),
  );
  expect(stopped.unread).toContainEqual(expect.stringContaining('the API server did not answer'));

  await cluster.docker(['rm', '--force', '--volumes', node]);
  const deleted = await explained(cluster);
  expect(deleted.causes).toEqual([failed('early', '/etc/app.conf')]);
  expect(deleted.unread).toContainEqual(expect.stringContaining('the job has deleted the cluster'));
});
