import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { failsStep } from '../../../src/base/finding.ts';
import { judgeRecording } from '../../../src/guards/judge.ts';
import { createJournal, journalLimit, readJournal } from '../../../src/recording/journal.ts';
import { helmReleasesGuard } from '../../../src/subjects/flux/guard.ts';
import { guardSettings } from '../../../src/subjects/flux/rules.ts';
import { readRecording, readTraces, recordingsFolder, type Trace } from '../../support/flux-traces.ts';
import { notesOf, timed } from '../../support/recordings.ts';

const folder = mkdtempSync(join(tmpdir(), 'journal-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(trace: Trace): string {
  const path = join(mkdtempSync(join(folder, 'one-')), 'journal.jsonl');
  const journal = createJournal(path);
  journal.caughtUp(['earlier']);
  for (const entry of timed(notesOf(trace))) journal.add(entry);
  journal.caughtUp(['another', 'mine']);
  return path;
}

async function outcomes(path: string, request = 'mine'): Promise<string[]> {
  const settings = guardSettings({ helmreleases: { select: ['demo'] } });
  return helmReleasesGuard.judge(await readJournal(path, request), { settings }).map(({ outcome }) => outcome);
}

test('a whole journal is read up to the answer to the request, whatever follows', async () => {
  const path = write(readRecording('clean-install'));
  writeFileSync(path, '{"at":1,"sou', { flag: 'a' });
  expect(await outcomes(path)).toEqual(['pass']);
  expect((await readJournal(path, 'earlier')).entries.size).toBe(0);
  expect(await outcomes(path, 'unanswered')).toEqual(['unknown']);
});

test('a journal that grows while it is read gives the same as a finished one, wherever the first read ends', async () => {
  const path = join(folder, 'growing.jsonl');
  const journal = createJournal(path);
  journal.add({ at: 1, source: 'pods', type: 'unreadable', reason: 'accès refusé', denied: true });
  journal.caughtUp(['mine']);
  const whole = readFileSync(path);
  const expected = await readJournal(path, 'mine');
  expect(expected.flaw).toBeUndefined();
  for (const end of [0, whole.indexOf('\n') + 1, whole.indexOf('è') + 1, whole.length - 1]) {
    writeFileSync(path, whole.subarray(0, end));
    const answering = sleep(50).then(() => writeFileSync(path, whole.subarray(end), { flag: 'a' }));
    expect(await readJournal(path, 'mine', answering)).toEqual(expected);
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
    const recording = await readJournal(path, 'mine');
    const settings = guardSettings({ helmreleases: { select: ['demo'] } });
    const findings = judgeRecording([helmReleasesGuard], recording, { settings });
    expect(findings.some(failsStep)).toBe(true);
    expect(findings.map(({ outcome }) => outcome)).not.toContain('pass');
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test('a journal that is missing, or past the limit, is refused unread', async () => {
  expect((await readJournal(join(folder, 'none'), 'mine')).flaw).toBe('the journal is missing');
  const path = write(readRecording('clean-install'));
  truncateSync(path, journalLimit + 1);
  expect(await readJournal(path, 'mine')).toMatchObject({
    entries: new Map(),
    flaw: expect.stringContaining('limit of 100 MiB'),
  });
  expect(await outcomes(path)).toEqual(['unknown']);
});
