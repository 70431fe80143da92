import { expect, test } from '@jest/globals';
import { at, causesIn, object, recordingOf, seen } from '../../support/cause-recordings.ts';

test.each([
  [['example.com/DriverInstalled'], []],
  [['example.com/NotReady', 'DiskPressure'], ['it has DiskPressure=True']],
])("only Kubernetes' own conditions are a node's problem: %j", (types, messages) => {
  const node = object('Node', 'worker', { status: { conditions: types.map((type) => ({ type, status: 'True' })) } });
  expect(causesIn(recordingOf(60, seen(1, node))).map(({ message }) => message)).toEqual(messages);
});

test.each([
  [20, ['it did not answer for 10s: connection refused']],
  [11, []],
])('an API server that was out of reach from second 10 to %i', (second, messages) => {
  const source = 'objects/pods';
  const recording = recordingOf(60, [
    { at: at(0), source, type: 'readable' },
    { at: at(10), source, type: 'unreadable', reason: 'connection refused', denied: false },
    { at: at(second), source, type: 'readable' },
  ]);
  expect(causesIn(recording).map(({ message }) => message)).toEqual(messages);
});

test.each([
  [3, ['it stalled: etcd failed its probes: Readiness probe failed: 503']],
  [1, []],
])('an etcd that has failed %i probes', (count, messages) => {
  const involvedObject = { kind: 'Pod', namespace: 'kube-system', name: 'etcd-node' };
  const said = { type: 'Warning', reason: 'Unhealthy', message: 'Readiness probe failed: 503', count, involvedObject };
  const recording = recordingOf(60, seen(50, object('Event', 'kube-system/probe', said)));
  expect(causesIn(recording).map(({ message }) => message)).toEqual(messages);
});
