import { describe, expect, test } from '@jest/globals';
import { nodesAmong, ownedBy, type Container } from '../../../src/docker/containers.ts';
import { decideOnExisting } from '../../../src/docker/existing.ts';
import { ownerFor, type Owner } from '../../../src/docker/owner.ts';
import type { ClusterNode } from '../../../src/session/session.ts';

const alive = ownerFor('ours', process.pid);
const dead: Owner = { ...alive, process: { pid: process.pid, started: 'at another time' } };
const elsewhere: Owner = { ...alive, host: 'another-runner' };

const container = (role: string, owner?: Owner, running = true): Container => ({
  id: role,
  name: `e2e-${role}`,
  role,
  running,
  owner,
  ports: {},
  hasVarVolume: true,
});
const cluster = (owner?: Owner) => [container('control-plane', owner), container('worker', owner)];
const balancer = container('external-load-balancer');
const wanted: ClusterNode[] = nodesAmong(cluster());

describe('a cluster with the same name', () => {
  test.each([
    ['refuse', [], 'create'],
    ['reuse', [], 'create'],
    ['reuse', cluster(), 'reuse'],
    ['reuse', cluster(alive), 'reuse'],
    ['replace', cluster(dead), 'replace'],
    ['replace', [...cluster(dead), balancer], 'replace'],
    ['replace', cluster(ownerFor('from-a-shell', undefined)), 'replace'],
  ] as const)('%s goes ahead (%#)', (policy, containers, action) => {
    expect(decideOnExisting(policy, 'e2e', [...containers], wanted)).toBe(action);
  });

  test.each([
    ['reuse', 'with 1 control plane and 0 workers, where 1 control plane and 1 worker', [container('control-plane')]],
    ['reuse', 'e2e-worker is not running', [container('control-plane'), container('worker', undefined, false)]],
    ['refuse', 'whose runner has died. To reclaim it, set "existing: replace"', cluster(dead)],
    ['refuse', 'made by kindguard on another-runner', cluster(elsewhere)],
    ['replace', 'still running', cluster(alive)],
    ['replace', 'kindguard did not make it', cluster()],
    ['replace', 'kindguard did not make it', [container('control-plane', dead), container('worker')]],
    ['replace', 'kindguard did not make it', [balancer]],
  ] as const)('%s stops: %s', (policy, reason, containers) => {
    expect(() => decideOnExisting(policy, 'e2e', [...containers], wanted)).toThrow(reason);
  });
});

describe("a session's containers", () => {
  test('include the load balancer when all nodes are its own', () => {
    expect(ownedBy('ours', [...cluster(alive), balancer])).toHaveLength(3);
  });

  test("are only the marked ones when some node is another's", () => {
    const ours = container('worker', alive);
    expect(ownedBy('ours', [container('control-plane'), ours, balancer])).toEqual([ours]);
    expect(ownedBy('another', [...cluster(alive), balancer])).toEqual([]);
  });
});
