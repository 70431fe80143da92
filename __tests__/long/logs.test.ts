import { beforeAll, expect, test } from '@jest/globals';
import { poll } from '../../src/base/poll.ts';
import { silentLog } from '../../src/base/world.ts';
import { runLogs, wholeLogs } from '../../src/history/logs/logs.ts';
import { recordingReader } from '../../src/recording/read-recording.ts';
import { blindSpot, type Recording } from '../../src/recording/recording.ts';
import { logs } from '../../src/recording/sources/logs/logs.ts';
import type { Session } from '../../src/session/session.ts';
import { useCluster } from '../support/cluster.ts';
import { testImages } from '../support/environment.ts';

const cluster = useCluster('logs');
const world = { env: process.env, log: silentLog, signal: new AbortController().signal };
const secret = 'kept-in-a-secret';

const repeat = (count: number, letter: string) => `head -c ${count} /dev/zero | tr '\\0' ${letter}`;
const scripts = {
  flag: `echo 'flag provided but not defined: -x'; echo 'Usage of app:'; seq 80 | sed 's,^,  -option,'; exit 2`,
  waits: `while :; do echo "waiting for db:5432"; echo "E0105 10:02:11.000000 1 a.go:4] try $((n+=1)) failed"; sleep 1; done`,
  leaks: `echo "ERROR: cannot use $GREETING"; sleep 600`,
  silent: 'sleep 600',
  floods: `echo 'ERROR: before the flood'; sleep 3; head -c 2000000 /dev/urandom; echo; ${repeat(11e6, 'x')}; echo
    until [ -e /dev/shm/end ]; do sleep 0.2; done; echo 'FATAL: disk on fire'; exit 1`,
};

function pod(name: string, script: string, restartPolicy = 'Never') {
  const env = [{ name: 'GREETING', valueFrom: { secretKeyRef: { name: 'db', key: 'greeting' } } }];
  const containers = [{ name, image, command: ['sh', '-c', script], env }];
  const spec = { nodeName: cluster.nodes.worker, restartPolicy, terminationGracePeriodSeconds: 0, containers };
  return JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
}
const create = (manifest: string) => cluster.kubectl(['create', '--filename=-'], manifest);
const inWorker = (script: string) => cluster.docker(['exec', cluster.nodes.worker, 'bash', '-c', script]);
const eventually = (check: () => Promise<void>) => poll({ within: 60_000, every: 1000, signal: world.signal }, check);
const recorded = () => recordingReader(cluster.target(), 'causes')(world);

/** As where no recorder was started. After one was killed, the deleted Secrets are unknown and no log is read. */
function readOnce(recorded: Session): Promise<Recording> {
  const session: Session = { ...recorded, folder: cluster.sandbox.folder, guards: 'off' };
  return recordingReader({ ...cluster.target(), session }, 'causes')(world);
}

const latest = (recording: Recording, name: string) =>
  runLogs(recording).findLast(({ container }) => container === name);

function expectWhatTheySaid(recording: Recording): void {
  expect(blindSpot(recording, logs)).toBeUndefined();
  const crashes = runLogs(recording).filter(({ container, lastWords }) => container === 'flag' && lastWords);
  expect(crashes.at(-1)?.run).toBeGreaterThan(0);
  expect(crashes.at(-1)?.lastWords).toMatchObject({ text: 'flag provided but not defined: -x', saysWhy: true });
  const waits = latest(recording, 'waits');
  expect(waits?.tail).toContainEqual(expect.objectContaining({ text: 'waiting for db:5432', hosts: ['db:5432'] }));
  expect(waits?.errors).toHaveLength(1);
  // The program counts its own lines, so this shows that none was lost or read twice.
  expect(waits?.errors[0]?.text).toBe(`try ${waits?.errors[0]?.count ?? 0} failed`);
  expect(waits?.errors[0]?.count).toBeGreaterThan(2);
  expect(latest(recording, 'leaks')?.errors[0]?.text).toMatch(/^ERROR: cannot use /);
  expect(JSON.stringify(wholeLogs(recording))).not.toContain(secret);
  // A log that could not be read would be there, with the reason.
  expect(latest(recording, 'silent')).toBeUndefined();
  expect(latest(recording, 'etcd')).toBeUndefined();
}

let image: string;
beforeAll(async () => {
  image = await cluster.publish(testImages.busybox);
  await cluster.kubectl(['create', 'secret', 'generic', 'db', `--from-literal=greeting=${secret}`]);
  for (const [name, script] of Object.entries(scripts))
    await create(pod(name, script, name === 'flag' ? 'Always' : 'Never'));
});

test('the recorder keeps last words, errors and hosts, and no Secret', () =>
  eventually(async () => expectWhatTheySaid(await recorded())));

test('a pod that is deleted as soon as it has failed leaves its last words', async () => {
  await create(pod('hook', `echo 'ERROR:  relation "customers" does not exist' >&2; exit 1`));
  await cluster.kubectl(['wait', 'pod/hook', '--for=jsonpath={.status.phase}=Failed', '--timeout=60s']);
  await cluster.kubectl(['delete', 'pod/hook']);
  await eventually(async () => expect(await inWorker('find /var/log/pods -path "*_hook_*" -name "*.log"')).toBe(''));
  expect(latest(await recorded(), 'hook')?.lastWords?.text).toBe('ERROR: relation "customers" does not exist');
});

test('binary data, a line of 11 MB and the rotation that it causes hide neither what came before nor after', async () => {
  await eventually(async () => expect(await inWorker('ls /var/log/pods/*_floods_*/floods')).toMatch(/0\.log\.\d/));
  await cluster.kubectl(['exec', 'floods', '--', 'touch', '/dev/shm/end']);
  await eventually(async () => {
    const run = latest(await recorded(), 'floods');
    expect(run?.lastWords?.text).toBe('FATAL: disk on fire');
    expect(run?.errors.map(({ text }) => text)).toEqual(['ERROR: before the flood', 'FATAL: disk on fire']);
    expect(run?.unread).toMatch(/passed over/);
  });
});

test('one read with no recorder finds the same, and leaves no process in the node', async () => {
  const readers = async () => (await inWorker('grep -las "nullglo[b]" /proc/*/cmdline || true')).split('\n').sort();
  const before = await readers();
  expect(before).toEqual([expect.stringMatching(/^\/proc/)]);
  expectWhatTheySaid(await readOnce(cluster.session()));
  await eventually(async () => expect(await readers()).toEqual(before));
});

test('the API gives the same where the nodes are not known', () =>
  eventually(async () => expectWhatTheySaid(await readOnce({ ...cluster.session(), nodes: [] }))));

test('a paused node is unreadable, and nothing is lost or read twice once it goes on', async () => {
  await cluster.docker(['pause', cluster.nodes.worker]);
  try {
    expect(blindSpot(await recorded(), logs)).toContain(`the node ${cluster.nodes.worker} did not give its logs`);
  } finally {
    await cluster.docker(['unpause', cluster.nodes.worker]);
  }
  await eventually(async () => expectWhatTheySaid(await recorded()));
});

test('a node that is deleted is unreadable, and what it had said is kept', async () => {
  await cluster.docker(['rm', '--force', '--volumes', cluster.nodes.worker]);
  const recording = await recorded();
  expect(blindSpot(recording, logs)).toContain(`the node ${cluster.nodes.worker} did not give its logs`);
  expect(latest(recording, 'waits')?.errors).toHaveLength(1);
});
