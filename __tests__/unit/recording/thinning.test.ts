import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { explain } from '../../../src/causes/explain.ts';
import { wholeLogs } from '../../../src/history/logs/logs.ts';
import { objectsOf } from '../../../src/history/objects.ts';
import { requestsOf } from '../../../src/history/requests/requests.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { journalBudget, JournalWriter } from '../../../src/recording/journal-writer.ts';
import { readJournal } from '../../../src/recording/journal.ts';
import type { Recording } from '../../../src/recording/recording.ts';
import { censoring, logged, requested, seenObject } from '../../support/censoring.ts';
import { createSandbox } from '../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

const budget = { ...journalBudget, ample: 200_000, newest: 50_000 };
const range = (length: number) => Array.from({ length }, (_, index) => index);
let journals = 0;

/** Writes so many rounds, and thins after each, as the recorder does. */
async function record(rounds: number, entriesOf: (round: number, path: string) => SourceEntry[]) {
  const path = join(sandbox.folder, `${++journals}.jsonl`);
  const journal = new JournalWriter(path, budget);
  const { pass } = censoring('/nonexistent');
  for (const round of range(rounds)) {
    journal.add(pass(...entriesOf(round, path)).map((entry) => ({ ...entry, at: round + 1 })));
    if (round % 100 === 0) journal.caughtUp([`round-${round}`]);
    await journal.thin();
  }
  journal.caughtUp(['last']);
  return { path, journal, recording: await readJournal(path, { request: 'last' }) };
}

const chatter = (round: number) =>
  logged(
    range(20).map((line) => `round ${round} line ${line} is fine`),
    round,
  );
const counter = (count: number, more = {}) =>
  seenObject('counters.example.com', 'Counter', 'a', { spec: { count, ...more } });
const countsIn = (recording: Recording) =>
  objectsOf<KubeObject & { spec: { count: number } }>(recording, 'counters.example.com').flatMap(({ sightings }) =>
    sightings.map(({ state }) => state.spec),
  );

describe('past its budget', () => {
  const rounds = 2000;
  let path: string;
  let recording: Recording;
  beforeAll(async () => {
    ({ path, recording } = await record(rounds, (round) => [
      chatter(round),
      counter(round, round < 700 ? { early: true } : { late: true }),
      requested({ name: 'a', code: round === 900 ? 403 : 200 }, round),
      ...(round % 40 === 0 ? [seenObject('pods', 'Pod', 'web', { metadata: { generation: round } })] : []),
      ...(round === 800 ? [logged(['ERROR: no table'], round), logged(['one', 'two'], round, 'Pod-quiet')] : []),
      ...(round === 810 ? [seenObject('configmaps', 'ConfigMap', 'brief')] : []),
      ...(round === 820
        ? [{ at: 1, source: 'objects/configmaps', type: 'gone' as const, key: 'ConfigMap-brief' }]
        : []),
    ]));
  });

  test('the journal stays near it, and its checksum holds', () => {
    expect(statSync(path).size).toBeLessThan(budget.ample + budget.newest);
    expect(recording.flaw).toBeUndefined();
  });

  test("a log keeps its start, its end and the errors between, and a quiet one loses nothing to another's flood", () => {
    const [busy, quiet] = wholeLogs(recording);
    expect(busy?.lines.slice(0, 100)).toEqual(
      range(5).flatMap((round) => range(20).map((line) => `round ${round} line ${line} is fine`)),
    );
    expect(busy?.lines.slice(-400, -399)).toEqual([`round ${rounds - 20} line 0 is fine`]);
    expect(busy?.times[busy.lines.indexOf('ERROR: no table')]).toBe(800);
    expect(busy?.lines).not.toContain('round 1000 line 0 is fine');
    expect(quiet?.lines).toEqual(['one', 'two']);
  });

  test('an object keeps its first and its last versions, and each is one that it really had', () => {
    const specs = countsIn(recording);
    expect(specs.length).toBeLessThan(rounds / 4);
    expect([...specs.slice(0, 3), ...specs.slice(-3)].map(({ count }) => count)).toEqual([0, 1, 2, 1997, 1998, 1999]);
    expect(specs).toEqual(specs.map(({ count }) => (count < 700 ? { count, early: true } : { count, late: true })));
  });

  test('a short life and all that a guard judges stay', () => {
    expect(objectsOf(recording, 'configmaps')).toMatchObject([{ since: 811, until: 821 }]);
    expect(objectsOf(recording, 'pods')[0]?.sightings).toHaveLength(rounds / 40);
  });

  test('a refusal stays, with the request that ended it', () => {
    const sent = requestsOf(recording).map(({ at, code }) => `${at} ${code}`);
    expect(sent).toEqual(expect.arrayContaining(['0 200', '900 403', '901 200', '1999 200']));
    expect(sent).not.toContain('1000 200');
  });

  test('it says once of each source that it was thinned, and so does the explanation', () => {
    const thinned = [...recording.entries.values()].flat().filter(({ type }) => type === 'thinned');
    expect(thinned.map(({ source }) => source).sort()).toEqual(['logs', 'objects/counters.example.com', 'requests']);
    expect(explain(recording).explanation.unread.join('\n')).toMatch(/thinned/);
  });
});

test('within its budget, nothing is thinned', async () => {
  const { recording } = await record(100, (round) => [chatter(round), counter(round)]);
  expect(wholeLogs(recording)[0]?.lines).toHaveLength(2000);
  expect(countsIn(recording)).toHaveLength(100);
});

test('thinning does not hide damage from before, and keeps what came after it', async () => {
  const { recording } = await record(600, (round, path) => {
    if (round === 50) writeFileSync(path, readFileSync(path, 'utf8').replace('"count":40}}}', '"count":40}}!'));
    return [chatter(round), counter(round)];
  });
  expect(recording.flaw).toContain('damaged');
  expect(countsIn(recording).at(-1)).toEqual({ count: 599 });
});

test('a reader that has opened the journal before it is thinned still gets its answer', async () => {
  const { path, journal } = await record(1, (round) => [chatter(round)]);
  const answer = Promise.withResolvers<undefined>();
  const reading = readJournal(path, { request: 'mine', answering: answer.promise });
  journal.add(range(500).map(chatter));
  await journal.thin();
  journal.caughtUp(['mine']);
  answer.resolve(undefined);
  const recording = await reading;
  expect(recording.flaw).toBeUndefined();
  expect(wholeLogs(recording)[0]?.lines.at(-1)).toBe('round 499 line 19 is fine');
});
