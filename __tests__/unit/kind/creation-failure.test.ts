import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { silentLog } from '../../../src/base/world.ts';
import { explainFailedCreation, tellingLines } from '../../../src/kind/creation-failure.ts';
import { CreationError } from '../../../src/kind/kind.ts';
import type { Session } from '../../../src/session/session.ts';
import { createSandbox } from '../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

/** With no Docker on PATH. */
async function explain(output: string): Promise<string> {
  const world = { env: { ...sandbox.env, PATH: sandbox.folder }, log: silentLog, signal: new AbortController().signal };
  const session = { id: 'abc', clusterName: 'e2e' } as Session;
  return (await explainFailedCreation(world, session, new CreationError('failed to init node', output))).message;
}

test('the telling lines are the complaints, once each, without what every start logs', () => {
  const log = [
    'I0101 10:00:00.000000     100 server.go:1] "No error so far"',
    'E0101 10:00:01.000000     100 reflector.go:2] dial tcp 172.18.0.2:6443: connect: connection refused',
    'E0101 10:00:02.000000     100 run.go:3] "command failed" err="unknown flag: --typo" try=1',
    'E0101 10:00:03.000000     101 run.go:3] "command failed" err="unknown flag: --typo" try=2',
    'time="2026-01-01T10:00:04Z" level=fatal msg="bad config"',
    '\tk8s.io/kubernetes/cmd/kubeadm/app/errors.go:10',
  ];
  expect(tellingLines(log.join('\n'))).toEqual([
    '"command failed" err="unknown flag: --typo" try=2',
    'level=fatal msg="bad config"',
  ]);
});

test.each([
  ['write /var/lib: no space left on device', 'The disk is full'],
  ['Failed to create inotify object: Too many open files', 'inotify limits'],
  ['Bind for 127.0.0.1:5000 failed: port is already allocated', 'was taken meanwhile'],
  ['kubelet is configured to not run on a host using cgroup v1', 'need cgroup v2'],
])('"%s" is explained', async (output, cause) => {
  expect(await explain(`Command Output: ${output}`)).toContain(cause);
});

test("kind's log is saved without the join token, even when the nodes' logs cannot be read", async () => {
  const message = await explain('error: cannot join with abcdef.0123456789abcdef');
  expect(message).toMatch(/cannot join with \[token\]\n.*docker was not found/);
  const folder = /The logs are in (\S+)\. /.exec(message)?.[1];
  expect(readFileSync(`${folder}/kind.log`, 'utf8')).toBe('error: cannot join with [token]');
});
