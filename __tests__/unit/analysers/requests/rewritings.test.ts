import { expect, test } from '@jest/globals';
import { rewritingProblems } from '../../../../src/analysers/requests/rewritings.ts';
import type { Sent } from '../../../support/audit-lines.ts';
import {
  at,
  object,
  pod,
  recordingOf,
  requested,
  running,
  seen,
  type Made,
} from '../../../support/cause-recordings.ts';

const patch: Sent = { verb: 'patch', name: 'settings' };
const settings = object('ConfigMap', 'shop/settings');
const deployment = object('Deployment.apps', 'shop/settings');
const ofDeployment = { ...patch, group: 'apps', resource: 'deployments' };

const each = (pause: number, seconds = 40) => Array.from({ length: seconds / pause }, (_, index) => index * pause);
const versions = (made: Made, seconds = each(1), writer = 'manager') =>
  seconds.map((second) => seen(second, made, writer));

function problemsOf(writes: Sent[], changes: ReturnType<typeof versions>, seconds = each(1)) {
  const pods = ['pod-1', 'pod-2'].map((uid) => seen(0, pod(`shop/${uid}`, running(), { uid })));
  const sent = seconds.flatMap((at) => writes.map((write) => ({ ...write, at })));
  return rewritingProblems(recordingOf(600, pods, changes, requested(...sent)));
}

test('two pods that undo each other', () => {
  expect(problemsOf([patch, { ...patch, pod: 'pod-2' }], versions(settings))).toMatchObject([
    {
      reason: 'endless-rewrites',
      since: at(0),
      message: 'is rewritten without end, 80 times in 39s, by pod/pod-1, pod/pod-2, which undo each other',
    },
  ]);
});

test('a few writes that change nothing do not end it', () => {
  const changes = versions(
    settings,
    each(1).filter((second) => second < 25 || second > 30),
  );
  expect(problemsOf([patch], changes)).toMatchObject([{ evidence: [{ at: at(39) }] }]);
});

test("a Deployment's spec that keeps changing", () => {
  const changes = [...versions(deployment), ...versions(deployment, each(1), 'kube-controller-manager')];
  expect(problemsOf([ofDeployment], changes)).toMatchObject([{ object: { subject: 'shop/deployment/settings' } }]);
});

const annotations = { 'control-plane.alpha.kubernetes.io/leader': '{}' };
test.each<[string, ...Parameters<typeof problemsOf>]>([
  ['patches that change nothing', [patch], versions(settings, [0]), each(1)],
  ['a change now and then', [patch], versions(settings, each(10)), each(1)],
  ['idle patches during a rollout', [ofDeployment], versions(deployment, each(1), 'kube-controller-manager'), each(1)],
  ['conflicts', [{ ...patch, code: 409 }], versions(settings), each(1)],
  ['an Event', [{ ...patch, resource: 'events' }], versions(object('Event', 'shop/settings')), each(1)],
  ['a node', [{ ...patch, resource: 'nodes', namespace: '' }], versions(object('Node', 'settings')), each(1)],
  [
    'a lock in a ConfigMap',
    [patch],
    versions(object('ConfigMap', 'shop/settings', { metadata: { annotations } })),
    each(1),
  ],
  ['a heartbeat every five seconds', [patch], versions(settings, each(5, 500)), each(5, 500)],
])('not %s', (_, ...given) => expect(problemsOf(...given)).toEqual([]));
