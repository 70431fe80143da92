import { expect, test } from '@jest/globals';
import { reasonIn } from '../../../../src/analysers/workloads/controller-problems.ts';

test.each([
  'Error creating: pods "db-" is forbidden: exceeded quota',
  'create Pod db-0 in StatefulSet db failed error: pods "db-0" is forbidden: exceeded quota',
  // As Kubernetes 1.37 words it.
  'Create Pod db-0 in StatefulSet db failed error: pods "db-0" is forbidden: exceeded quota',
])('a refusal is reduced to its reason: %s', (refusal) => {
  expect(reasonIn(refusal)).toBe('exceeded quota');
});
