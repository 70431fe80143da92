import { afterAll, expect, test } from '@jest/globals';
import { silentLog } from '../../../src/base/world.ts';
import { wasClusterDeleted } from '../../../src/recording/cluster-deletion.ts';
import type { Session } from '../../../src/session/session.ts';
import { kubeconfigOf } from '../../support/faults/fake-kind.ts';
import { createSandbox } from '../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(() => sandbox.remove());

test.each([
  ['still has its context', kubeconfigOf('recorded', 'https://127.0.0.1:1'), false],
  ['has lost its context', kubeconfigOf('other', 'https://127.0.0.1:1'), true],
  ['cannot be read', 'clusters: [', false],
])('a recorded cluster whose kubeconfig %s', async (_, text, isDeleted) => {
  const env = { KUBECONFIG: sandbox.write('kubeconfig', text) };
  const world = { env, log: silentLog, signal: new AbortController().signal };
  const session: Partial<Session> = { nodes: [], context: 'recorded' };
  expect(await wasClusterDeleted(world, session as Session)).toBe(isDeleted);
});
