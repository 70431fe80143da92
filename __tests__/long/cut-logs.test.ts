import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { poll } from '../../src/base/poll.ts';
import { succeeded, useCluster } from '../support/cluster.ts';
import { ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';

beforeAll(() => ensureImage(testImages.busybox));
const cluster = useCluster('cut-logs', ['--workers=0', '--registry=false', `--load-images=${testImages.busybox}`]);
const out = join(cluster.sandbox.folder, 'out');
const read = (path: string) => readFileSync(join(out, path), 'utf8');

const untilTold = 'until [ -e /dev/shm/go ]; do sleep 0.2; done';
const flood = `seq 245000 | sed 's/$/ of a log that is over 10 MiB/'; ${untilTold}; seq 5001`;
const scripts = {
  whole: 'seq 20000',
  long: 'seq 25001',
  wide: `echo first; head -c 100000 /dev/zero | tr '\\0' x; echo; seq 19998`,
  rotated: flood,
  restarted: `[ -e /dev/shm/go ] || { ${flood}; exit 1; }; echo again`,
};

const eventually = (check: () => Promise<string>) =>
  poll({ within: 90_000, every: 500, signal: new AbortController().signal }, check);

beforeAll(async () => {
  const containers = Object.entries(scripts).map(([name, script]) => ({
    name,
    image: testImages.busybox,
    imagePullPolicy: 'Never',
    command: ['sh', '-c', `${script}; touch /dev/shm/${name}; sleep 600`],
  }));
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'talks' }, spec: { containers } };
  await cluster.kubectl(['create', '--filename=-'], JSON.stringify(pod));
  const inPod = (script: string) => cluster.kubectl(['exec', 'talks', '--container=whole', '--', 'sh', '-c', script]);
  const rotated = 'cd /var/log/pods/default_talks_*; ls rotated/0.log.* && ls restarted/0.log.*';
  await eventually(() => cluster.docker(['exec', cluster.nodes.controlPlane, 'sh', '-c', rotated]));
  await inPod('touch /dev/shm/go');
  await eventually(() => inPod(`cd /dev/shm; ls ${Object.keys(scripts).join(' ')}`));
  await cluster.kubectl([
    'wait',
    'pod/talks',
    '--for=jsonpath={.status.containerStatuses[?(@.name=="restarted")].restartCount}=1',
  ]);
  succeeded(await cluster.kindguard(['diagnose', `--out=${out}`]));
});

const notesOn = (log: string) => read('index.txt').match(new RegExp(`(?<=pods/default/talks/${log}.log: ).*`, 'g'));
const linesOf = (log: string) => read(`pods/default/talks/${log}.log`).trimEnd().split('\n');

test.each([
  ['whole', 20_000, null],
  ['long', 20_000, ['only its last 20000 lines']],
  ['wide', 19_998, ['only its last 19998 lines']],
  ['restarted', 1, null],
])('of the log "%s", %i lines are kept, and the index names any cut', (log, count, notes) => {
  expect([linesOf(log).length, notesOn(log)]).toEqual([count, notes]);
});

test.each(['rotated', 'restarted.previous'])('the index says that the log "%s" was rotated', (log) => {
  expect(linesOf(log).at(-1)).toMatch(/ 5001$/);
  expect(notesOn(log)).toContain('only what was written since the kubelet last rotated it');
});

test("the index doubts no other log, not even a static pod's", () => {
  expect(read('index.txt').match(/.*rotated[ ;].*/g)).toHaveLength(2);
});
