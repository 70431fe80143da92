import { expect, test } from '@jest/globals';
import { causesIn, object, recordingOf, seen } from '../../support/cause-recordings.ts';

test.each([
  [['example.com/DriverInstalled'], []],
  [['example.com/NotReady', 'DiskPressure'], ['it has DiskPressure=True']],
])("only Kubernetes' own conditions are a node's problem: %j", (types, messages) => {
  const node = object('Node', 'worker', { status: { conditions: types.map((type) => ({ type, status: 'True' })) } });
  expect(causesIn(recordingOf(60, seen(1, node))).map(({ message }) => message)).toEqual(messages);
});
