import { expect, test } from '@jest/globals';
import type { SourceEntry } from '../../../../src/recording/entry.ts';
import type { Recording } from '../../../../src/recording/recording.ts';
import { webhookFailures } from '../../../../src/recording/sources/webhook-failures.ts';
import { judgeWebhooks, type Excused } from '../../../../src/analysers/admission/guard.ts';
import type { OwnFailures } from '../../../../src/webhooks/own-calls.ts';
import { published } from '../../../support/findings.ts';

const source = webhookFailures.name;
const webhook = 'validating hook.example.com';

const sample = (at: number, skipped: number, failed = 0, server = 1): SourceEntry => ({
  at,
  source,
  type: 'seen',
  key: String(server),
  data: { server, webhooks: { [webhook]: { skipped, failed, lastError: 'connection refused' } } },
});
const probes = (from: number, to: number, requests: number): OwnFailures => {
  return { server: 1, webhook, kind: 'skipped', from, to, requests };
};

function judge(entries: SourceEntry[], excused: Partial<Excused> = {}, more: Partial<Recording> = {}) {
  const all: SourceEntry[] = [{ at: 10, source, type: 'readable' }, ...entries];
  const recording = { startedAt: 10, endedAt: 100, entries: new Map([[source, all]]), ...more };
  return published(judgeWebhooks(recording, excused));
}

test('says how many requests failed or went unchecked, when, and why', () => {
  expect(judge([sample(20, 2), sample(30, 2, 1)])).toEqual([
    {
      check: 'webhooks',
      subject: 'hook.example.com',
      outcome: 'warn',
      message: expect.stringMatching(/^2 requests went through unchecked.*; 1 request failed.*\n.*connection refused/),
      timeline: [
        { at: 20, what: '2 requests went through unchecked', bad: true },
        { at: 30, what: '1 request failed', bad: true },
      ],
    },
  ]);
});

test.each<[string, SourceEntry[], Partial<Excused>, number]>([
  ['own probes', [sample(20, 1), sample(30, 3)], { ownFailures: [probes(0, 3, 3)] }, 0],
  ["the job's requests during a probe", [sample(20, 5)], { ownFailures: [probes(0, 5, 3)] }, 2],
  ['probes side by side', [sample(20, 6)], { ownFailures: [probes(0, 6, 3), probes(0, 4, 3)] }, 0],
  ["a probe that saw only another's failures", [sample(20, 4)], { ownFailures: [probes(1, 4, 3), probes(1, 4, 3)] }, 1],
  ['probes after the last sample', [sample(20, 1)], { ownFailures: [probes(1, 4, 3)] }, 1],
  ['an API server that was restarted', [sample(20, 2), sample(60, 1, 0, 50)], {}, 3],
  ['a cluster with a past', [sample(11, 7), sample(20, 8)], { isBorrowed: true }, 1],
  ['one whose API server was restarted', [sample(11, 7), sample(60, 2, 0, 50)], { isBorrowed: true }, 2],
])('counts rightly with %s', (_, entries, excused, count) => {
  expect(judge(entries, excused)).toMatchObject([
    count === 0 ? { outcome: 'pass' } : { outcome: 'warn', message: expect.stringMatching(`^${count} request`) },
  ]);
});

test.each<[string, SourceEntry[], Partial<Recording>]>([
  ['Forbidden', [{ at: 20, source, type: 'unreadable', reason: 'Forbidden', denied: true }], {}],
  ['the recorder died', [], { flaw: 'the recorder died' }],
])('does not pass after "%s"', (reason, entries, more) => {
  expect(judge(entries, {}, more)).toMatchObject([{ outcome: 'warn', message: `could not be checked: ${reason}` }]);
});
