import { InputError } from '../base/errors.ts';
import { failsStep, standingFailures, type Finding } from '../base/finding.ts';
import { listed } from '../base/text.ts';
import { failedTests } from '../failures/tests.ts';
import { hasFailed, type Test } from '../suites/test.ts';
import type { Job } from './open-diagnostics.ts';

export interface Choice {
  at?: string;
  test?: string;
}

export interface Moment {
  at: number;
  /** Reads on from the time, such as `when "installs" failed`. */
  why?: string;
}

/** A test of the user's own suite or of a checks file, or a wait. */
interface Ending {
  name: string;
  failed: boolean;
  /** Of a failure, before its clean-up. */
  at: number;
}

export function chooseMoment(job: Job, { at, test }: Choice): Moment {
  const { startedAt, endedAt } = job.recording;
  const end = { at: endedAt, why: 'at the end of the recording' };
  if (at !== undefined) return at === 'end' ? end : { at: timeIn(job, at) };
  const ending = test === undefined ? firstFailure(job) : testCalled(job, test);
  if (!ending) return end;
  const why = `when "${ending.name}" ${ending.failed ? 'failed' : 'ended'}`;
  const time = ending.at;
  if (time >= startedAt && time <= endedAt) return { at: time, why };
  return time < startedAt
    ? { at: startedAt, why: `at the start of the recording, which is later than ${why}` }
    : { ...end, why: `${end.why}, which is earlier than ${why}` };
}

function endingsOf(job: Job, tests: Test[], findings: Finding[]): Ending[] {
  // The requests of a test show when it gave up, where its report does not.
  const failures = tests.some((test) => hasFailed(test) && !test.failedAt) ? failedTests(job.recording, job.tests) : [];
  const gaveUpAt = ({ name, start }: Test) =>
    failures.find((each) => each.name === name && each.since === start)?.until;
  return [
    ...tests.map((test) => ({
      name: test.name,
      failed: hasFailed(test),
      at: (hasFailed(test) ? (test.failedAt ?? gaveUpAt(test)) : undefined) ?? test.end,
    })),
    ...findings.flatMap((each) =>
      each.test ? { name: each.subject, failed: failsStep(each), at: each.test.until } : [],
    ),
  ];
}

function firstFailure(job: Job): Ending | undefined {
  const tests = job.tests.filter((test) => hasFailed(test) && !test.hasFailedPart);
  return endingsOf(job, tests, standingFailures(job.findings)).sort((a, b) => a.at - b.at)[0];
}

/** By its name, or by a part that no other name has. Of several runs, the first that failed. */
function testCalled(job: Job, wanted: string): Ending {
  const ran = job.tests.filter(({ outcome }) => outcome !== 'skipped');
  const all = endingsOf(job, ran, job.findings).sort((a, b) => Number(b.failed) - Number(a.failed) || a.at - b.at);
  const namesOf = (endings: Ending[]) => [...new Set(endings.map(({ name }) => `"${name}"`))];
  const exact = all.filter(({ name }) => name === wanted);
  const found = exact.length > 0 ? exact : all.filter(({ name }) => name.includes(wanted));
  if (found[0] && namesOf(found).length === 1) return found[0];
  const choices = listed(namesOf(found.length > 0 ? found : all), 10);
  const message =
    all.length === 0
      ? 'these diagnostics know of no test. Choose the moment with --at.'
      : `${found.length > 0 ? 'several tests have' : 'no test has'} "${wanted}" in the name. Choose from ${choices}.`;
  throw new InputError({ subject: '--test', message });
}

const timePattern = /^(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|([+-]\d\d:\d\d))?$/;

/** A time as a job's log or the report gives it. */
function timeIn({ recording: { startedAt, endedAt } }: Job, text: string): number {
  const [, date, time, zone = 'Z'] = timePattern.exec(text.trim()) ?? [];
  const iso = (at: number) => new Date(at).toISOString();
  // The job may have run over midnight.
  const dates = date ? [date] : [-1, 0, 1].map((days) => iso(startedAt + days * 86_400_000).slice(0, 10));
  const times = dates.map((each) => Date.parse(`${each}T${time}${zone}`));
  // The first and the last second count whole.
  const found = times.find((at) => at > startedAt - 1000 && at < endedAt + 1000);
  if (found !== undefined) return found;
  const problem = times.some(Number.isNaN)
    ? 'is not "end" or a time such as 14:03:27 or 2026-05-04T14:03:27.5Z'
    : 'is outside the recording';
  const message = `"${text}" ${problem}. Choose a time from ${iso(startedAt)} to ${iso(endedAt)}.`;
  throw new InputError({ subject: '--at', message });
}
