import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import type { KubeObject } from '../../../src/kube/objects.ts';
import { expectationOf } from '../../../src/readiness/expectation.ts';
import { groupKindOf, readinessOf } from '../../../src/readiness/readiness.ts';
import { sharedFile } from '../../support/environment.ts';

const file = sharedFile('health/samples.jsonl');

(file ? test : test.skip)('real custom resources are judged as their makers judge them, with few exceptions', () => {
  const samples = readFileSync(file!, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as { health: string; object: KubeObject })
    .filter(({ object }) => !object.metadata.deletionTimestamp);
  const kinds = Map.groupBy(
    samples.map(({ object }) => object),
    groupKindOf,
  );
  const count = (isHealthy: boolean, ...verdicts: string[]) =>
    samples.filter(({ health, object }) => {
      const expected = expectationOf(undefined, kinds.get(groupKindOf(object))!);
      return (health === 'Healthy') === isHealthy && verdicts.includes(readinessOf(object, { expected }).is);
    }).length;

  // Of 423 unhealthy and 186 healthy ones.
  expect(count(false, 'ready')).toBeLessThanOrEqual(6);
  expect(count(false, 'unknown')).toBeLessThanOrEqual(25);
  expect(count(true, 'not-yet')).toBeLessThanOrEqual(5);
  expect(count(true, 'failed')).toBe(0);
  expect(count(true, 'ready')).toBeGreaterThanOrEqual(160);
});
