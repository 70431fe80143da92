import { mkdtempSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { helmReleasesGuard } from '../../../src/analysers/flux/flux.ts';
import { guardSettings } from '../../../src/analysers/flux/rules.ts';
import { failsStep } from '../../../src/base/finding.ts';
import { judgeRecording } from '../../../src/guards/judge.ts';
import { wholeLogs } from '../../../src/history/logs/logs.ts';
import { objectsOf } from '../../../src/history/objects.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import { journalVersion } from '../../../src/recording/entry.ts';
import { journalBudget, JournalWriter } from '../../../src/recording/journal-writer.ts';
import { journalLimit, readJournal } from '../../../src/recording/journal.ts';
import { blindSpot } from '../../../src/recording/recording.ts';
import { censoring, logged, seenObject } from '../../support/censoring.ts';
import { readRecording, readTraces, recordingsFolder, type Trace } from '../../support/flux-traces.ts';
import { notesOf, timed } from '../../support/recordings.ts';

const folder = mkdtempSync(join(tmpdir(), 'journal-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(trace: Trace): string {
  const path = join(mkdtempSync(join(folder, 'one-')), 'journal.jsonl');
  const journal = new JournalWriter(path);
  journal.caughtUp(['earlier']);
  journal.add(timed(notesOf(trace)));
  journal.caughtUp(['another', 'mine']);
  return path;
}

async function outcomes(path: string, request = 'mine'): Promise<string[]> {
  const settings = guardSettings({ helmreleases: { select: ['demo'] } });
  return helmReleasesGuard.judge(await readJournal(path, { request }), { settings }).map(({ outcome }) => outcome);
}

test('a whole journal is read up to the answer to the request, whatever follows', async () => {
  const path = write(readRecording('clean-install'));
  writeFileSync(path, '{"at":1,"sou', { flag: 'a' });
  expect(await outcomes(path)).toEqual(['pass']);
  expect((await readJournal(path, { request: 'earlier' })).entries.size).toBe(0);
  expect(await outcomes(path, 'unanswered')).toEqual(['unknown']);
});

test('a journal that grows while it is read gives the same as a finished one, wherever the first read ends', async () => {
  const path = join(folder, 'growing.jsonl');
  const journal = new JournalWriter(path);
  journal.add([{ at: 1, source: 'logs', type: 'unreadable', reason: 'accès refusé', denied: true }]);
  journal.caughtUp(['mine']);
  const whole = readFileSync(path);
  const expected = await readJournal(path, { request: 'mine' });
  expect(expected.flaw).toBeUndefined();
  for (const end of [0, whole.indexOf('\n') + 1, whole.indexOf('è') + 1, whole.length - 1]) {
    writeFileSync(path, whole.subarray(0, end));
    const answering = sleep(50).then(() => writeFileSync(path, whole.subarray(end), { flag: 'a' }));
    expect(await readJournal(path, { request: 'mine', answering })).toEqual(expected);
  }
});

test('losing or cutting part of a journal never turns a fail into a pass', async () => {
  const failing = readTraces(recordingsFolder).filter(({ expected }) => expected === 'fail');
  const path = join(folder, 'damaged.jsonl');
  const damaged = fc.constantFrom(...failing.map((trace) => readFileSync(write(trace), 'utf8'))).chain((text) => {
    const place = fc.nat(text.length);
    return fc.oneof(
      fc.subarray(text.split(/(?<=\n)/)).map((lines) => lines.join('')),
      fc.tuple(fc.nat(40), fc.nat(40)).map(([from, count]) =>
        text
          .split(/(?<=\n)/)
          .toSpliced(from, count)
          .join(''),
      ),
      place.map((end) => text.slice(0, end)),
      fc.tuple(place, place).map(([from, length]) => text.slice(0, from) + text.slice(from + length)),
    );
  });
  const property = fc.property(damaged, async (text) => {
    writeFileSync(path, text);
    const recording = await readJournal(path, { request: 'mine' });
    const settings = guardSettings({ helmreleases: { select: ['demo'] } });
    const findings = judgeRecording([helmReleasesGuard], recording, { settings });
    expect(findings.some(failsStep)).toBe(true);
    expect(findings.map(({ outcome }) => outcome)).not.toContain('pass');
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test('a journal that is missing has a flaw', async () => {
  expect((await readJournal(join(folder, 'none'))).flaw).toBe('the journal is missing');
});

test('a journal that is past the limit gives what it has, and no pass', async () => {
  const [clean, broken] = [write(readRecording('clean-install')), write(readRecording('outside-helm-uninstall'))];
  for (const path of [clean, broken]) truncateSync(path, journalLimit + 1);
  expect((await readJournal(clean, { request: 'later' })).flaw).toContain('limit of 160 MiB');
  expect([await outcomes(clean, 'later'), await outcomes(broken, 'later')]).toEqual([['unknown'], ['fail']]);
});

test.each([
  ['clean-install', 'unknown'],
  ['outside-helm-uninstall', 'fail'],
])('a recorder that reaches the limit after %s still answers, and the guard gives %s', async (trace, outcome) => {
  const path = join(folder, `full-${trace}.jsonl`);
  const journal = new JournalWriter(path, { ...journalBudget, all: 100_000 });
  journal.add(timed(notesOf(readRecording(trace))));
  for (let at = 0; at < 5000; at++)
    journal.add([{ at, source: 'objects/helmreleases.helm.toolkit.fluxcd.io', type: 'gone', key: 'another' }]);
  journal.caughtUp(['mine']);
  expect(statSync(path).size).toBeLessThan(101_000);
  expect(await outcomes(path)).toEqual([outcome]);
});

test("what only explains cannot use up the guards' part of the journal", async () => {
  const path = join(folder, 'noisy.jsonl');
  const journal = new JournalWriter(path, { ...journalBudget, causes: 1000, all: 100_000 });
  for (let at = 0; at < 5000; at++) journal.add([{ at, source: 'noisy', type: 'gone', key: 'another' }]);
  journal.add(timed(notesOf(readRecording('clean-install'))));
  journal.caughtUp(['mine']);
  expect(await outcomes(path)).toEqual(['pass']);
  expect(blindSpot(await readJournal(path), { name: 'noisy' })).toContain('has reached its limit');
});

describe('of whole objects and logs', () => {
  const path = join(folder, 'whole.jsonl');
  const journal = new JournalWriter(path);
  const { pass } = censoring(folder);
  for (const count of [1, 2, 3])
    journal.add(pass(seenObject('things', 'Thing', 'a', { spec: { count } }), logged([`line ${count}`], count)));
  journal.caughtUp(['mine']);
  const whole = readFileSync(path, 'utf8');

  async function read(text: string) {
    writeFileSync(path, text);
    const recording = await readJournal(path, { request: 'mine' });
    const versions = objectsOf<KubeObject & { spec: { count: number } }>(recording, 'things')[0]?.sightings;
    const [lines, { flaw }] = [wholeLogs(recording)[0]?.lines, recording];
    return { counts: versions?.map(({ state }) => state.spec.count), lines, flaw };
  }

  test('one that ends within a line gives all before it, and says so', async () => {
    expect(await read(whole.slice(0, whole.indexOf('line 3')))).toEqual({
      counts: [1, 2, 3],
      lines: ['line 1', 'line 2'],
      flaw: 'the journal ends early',
    });
  });

  test.each([
    ['a log', '"line 2"', [1, 2, 3], ['line 1', 'line 3']],
    ['a change', '"count":2', [1, 3], ['line 1', 'line 2', 'line 3']],
    ['the first line', '"started"', [1, 2, 3], ['line 1', 'line 2', 'line 3']],
  ])('damage to %s costs only that line, and is stated', async (_, part, counts, lines) => {
    const flaw = 'the journal is damaged: lines were lost or changed';
    expect(await read(whole.replace(part, '\0\0'))).toEqual({ counts, lines, flaw });
  });

  test('one of a newer format is refused, with the remedy', async () => {
    const newer = whole.replace(`"version":${journalVersion}`, `"version":${journalVersion + 1}`);
    await expect(read(newer)).rejects.toThrow(`${path} has format ${journalVersion + 1}, from a newer kindguard. Use`);
  });
});
