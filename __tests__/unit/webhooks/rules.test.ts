import { expect, test } from '@jest/globals';
import type { Resource } from '../../../src/kube/discovery.ts';
import type { Webhook } from '../../../src/webhooks/configurations.ts';
import { covers } from '../../../src/webhooks/rules.ts';

const pods = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true } as Resource;
const webhook = { name: 'a.example.com', type: 'validating', matchPolicy: 'Exact' } as Webhook;

test.each<[object, string, boolean]>([
  [{}, '', true],
  [{}, 'status', false],
  [{ resources: ['*'] }, 'status', false],
  [{ resources: ['pods/*'] }, '', true],
  [{ resources: ['*/status'] }, 'status', true],
  [{ scope: 'Cluster' }, '', false],
  [{ apiVersions: ['v2'] }, '', false],
  [{ operations: ['CREATE'] }, '', false],
])('a rule with %j covers an update of a pod\'s "%s": %s', (change, subresource, expected) => {
  const rules = [{ operations: ['*'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], ...change }];
  expect(covers({ ...webhook, rules }, pods, 'UPDATE', subresource)).toBe(expected);
});
