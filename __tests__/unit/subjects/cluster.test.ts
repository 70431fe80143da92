import { expect, test } from '@jest/globals';
import { explain } from '../../../src/causes/explain.ts';
import { nodes } from '../../../src/subjects/cluster/node-source.ts';
import { recordingOf, seen, start } from '../../support/cause-recordings.ts';

test.each([
  [['example.com/DriverInstalled'], []],
  [['example.com/NotReady', 'DiskPressure'], ['it has DiskPressure=True']],
])("only Kubernetes' own conditions are a node's trouble: %j", (types, messages) => {
  const conditions = types.map((type) => ({ type, status: 'True' }));
  const node = { subject: 'node/worker', createdAt: start, names: [], conditions };
  const { causes } = explain(recordingOf(60, seen(nodes, 1, 'worker', node))).explanation;
  expect(causes.map(({ message }) => message)).toEqual(messages);
});
