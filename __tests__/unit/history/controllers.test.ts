import { expect, test } from '@jest/globals';
import { controllersOf } from '../../../src/history/controllers.ts';
import { objectWith } from '../../../src/history/lineage.ts';
import type { Sent } from '../../support/audit-lines.ts';
import { object, pod, recordingOf, requested, running, seen } from '../../support/cause-recordings.ts';

const widgets = { group: 'example.com', resource: 'widgets' };
const watch = { ...widgets, verb: 'watch' };

test.each<[string, string, Sent[], string[]]>([
  ['what watches its kind', 'Widget.example.com', [watch], ['shop/pod/pod-1']],
  [
    'what writes, before what only watches',
    'Widget.example.com',
    [watch, { ...widgets, verb: 'patch', subresource: 'status', pod: 'pod-2' }],
    ['shop/pod/pod-2'],
  ],
  [
    'that of a custom kind under k8s.io',
    'Widget.gateway.networking.k8s.io',
    [{ ...watch, group: 'gateway.networking.k8s.io' }],
    ['shop/pod/pod-1'],
  ],
  [
    'what was forbidden to list its kind',
    'Widget.example.com',
    [{ ...widgets, verb: 'list', code: 403, decision: 'forbid' }],
    ['shop/pod/pod-1'],
  ],
  ['not what only gets one', 'Widget.example.com', [{ ...widgets, verb: 'get' }], []],
  ['not the job', 'Widget.example.com', [{ ...widgets, pod: '' }], []],
  ['not what watches another namespace', 'Widget.example.com', [{ ...watch, namespace: 'other' }], []],
  ['not what watches a kind of that name in another group', 'Widget.example.org', [watch], []],
  [
    'not what watches a built-in kind',
    'Deployment.apps',
    [{ verb: 'watch', group: 'apps', resource: 'deployments' }],
    [],
  ],
])("an object's controller is %s", (_, type, sent, expected) => {
  const own = object(type, 'shop/a');
  const pods = ['pod-1', 'pod-2'].map((uid) => seen(0, pod(`shop/${uid}`, running(), { uid })));
  const recording = recordingOf(10, pods, seen(0, own), requested(...sent));
  const { workloads } = controllersOf(recording, objectWith(recording, own.metadata.uid)!);
  expect(workloads.map(({ subject }) => subject)).toEqual(expected);
});
