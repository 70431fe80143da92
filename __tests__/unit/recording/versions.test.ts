import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { livesOf } from '../../../src/recording/lives.ts';
import { emptyRecording, entryAdder } from '../../../src/recording/recording.ts';
import { Versions } from '../../../src/recording/versions.ts';
import { censoring, seenObject } from '../../support/censoring.ts';

const object = (fields: object, metadata = {}) => ({ metadata: { name: 'a', ...metadata }, ...fields });

function lastOf(objects: ReturnType<typeof object>[], mayQuote = true) {
  const versions = new Versions(mayQuote);
  return objects.map((each) => versions.next('uid', each)).at(-1);
}

/** What a reader of the journal gets, by source. */
function readBack(entries: SourceEntry[]) {
  const recording = emptyRecording(0);
  const written = JSON.stringify(censoring('/nonexistent', { reveal: true }).pass(...entries));
  (JSON.parse(written) as SourceEntry[]).forEach(entryAdder(recording));
  return (source: string) =>
    livesOf<{ spec: unknown }>(recording, { name: source }).flatMap(({ sightings }) =>
      sightings.map(({ state }) => state),
    );
}

test('the first version is whole, and a later one is a merge patch', () => {
  const first = object({ spec: { replicas: 1, paused: true, ports: [80, 81], image: 'web' } });
  expect(lastOf([first])).toEqual({ data: first, isWhole: true });
  expect(lastOf([first, object({ spec: { replicas: 2, ports: [80], image: 'web' } })])).toEqual({
    data: { spec: { replicas: 2, paused: null, ports: [80] } },
    isWhole: false,
  });
});

test('a version that differs only in what is not kept is none', () => {
  const versions = ['1', '2'].map((resourceVersion) => {
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': resourceVersion };
    return object({}, { resourceVersion, annotations, managedFields: [{ time: resourceVersion }] });
  });
  expect(lastOf(versions)).toBeUndefined();
});

test('a reader gets back each version, whatever its shape', async () => {
  const key = fc.constantFrom('a', 'b', 'constructor', '__proto__');
  const { fields } = fc.letrec((tie) => ({
    fields: fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map((pairs): unknown => Object.fromEntries(pairs)),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, 1, '', false),
      fc.array(tie('value'), { maxLength: 2 }),
      tie('fields'),
    ),
  }));
  const property = fc.property(fc.array(fields, { minLength: 1 }), (specs) => {
    const seen = specs.map((spec, generation) =>
      seenObject('things', 'Thing', 'a', { spec, metadata: { generation } }),
    );
    const sorted = (value: unknown) => JSON.stringify(value, ['__proto__', 'a', 'b', 'constructor']);
    expect(readBack(seen)('objects/things').map(({ spec }) => sorted(spec))).toEqual(specs.map(sorted));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('an object that an aggregated API serves again under its uid has its own versions there', () => {
  const seen = (resource: string, spec: object) => seenObject(resource, 'Pool', 'a', { spec });
  const read = readBack([
    seen('pools.a.io', { size: 1 }),
    seen('pools.b.io', { size: 1 }),
    seen('pools.a.io', { size: 2 }),
  ]);
  expect(read('objects/pools.a.io')).toMatchObject([{ spec: { size: 1 } }, { spec: { size: 2 } }]);
  expect(read('objects/pools.b.io')).toMatchObject([{ spec: { size: 1 } }]);
});

describe('the writer', () => {
  const managedFields = [
    { manager: 'helm', time: '2026-01-05T10:00:00Z', fieldsV1: { 'f:spec': { 'f:image': {}, 'f:replicas': {} } } },
    { manager: 'scaler', time: '2026-01-05T10:00:05Z', fieldsV1: { 'f:spec': { 'f:replicas': {} } } },
    {
      manager: 'patcher',
      time: '2026-01-05T10:00:07Z',
      fieldsV1: { 'f:spec': { 'f:ports': { 'k:{"port":81}': {} } } },
    },
    { manager: 'operator', time: '2026-01-05T10:00:09Z', fieldsV1: { 'f:status': { '.': {}, 'f:ready': {} } } },
  ];
  const spec = { image: 'a', replicas: 1, ports: [], paused: true };

  test.each<[string, object, string | undefined]>([
    ['owns the field, though another wrote later', { spec: { ...spec, image: 'b' } }, 'helm'],
    ['is the latest of its owners', { spec: { ...spec, replicas: 2 } }, 'scaler'],
    ['owns an item of the list', { spec: { ...spec, ports: [{ port: 81 }] } }, 'patcher'],
    ['owns the status', { spec, status: { ready: true } }, 'operator'],
    ['of a removal is not guessed', { spec: { ...spec, paused: undefined } }, undefined],
  ])('%s', (_, fields, writer) => {
    expect(lastOf([object({ spec }), object(fields, { managedFields })])).toMatchObject({ writer });
  });
});

test('where nothing may be quoted, what a program or the server said is left out', () => {
  const said = {
    terminated: { exitCode: 1, message: 'bad key' },
    event: { reason: 'Unhealthy', message: 'Probe failed: bad key' },
  };
  expect(lastOf([object(said)])?.data).toMatchObject(said);
  expect(lastOf([object(said)], false)?.data).toEqual(
    object({ terminated: { exitCode: 1 }, event: { reason: 'Unhealthy', message: 'Probe failed' } }),
  );
});
