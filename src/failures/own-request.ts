import { linksTo, type Link, type Problem } from '../analysers/problem.ts';
import { shortSubject } from '../base/subject.ts';
import { formatDuration } from '../base/time.ts';
import { objectWith } from '../history/lineage.ts';
import { dryRunsOf, requestsAbout, resourceOf, senderOf, targetOf } from '../history/requests/requests.ts';
import { isAbsence, isFieldConflict } from '../history/requests/routine.ts';
import type { Span } from '../history/spans.ts';
import { perRecording, type Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import type { Test } from '../suites/test.ts';
import type { Failure } from './failure.ts';
import { isChange, isDeletion, isPassedOn, requestsOfTheJob } from './job-requests.ts';
import { describeChange, expectedError } from './values.ts';

const words = (text: string): string => text.toLowerCase().replaceAll(/[^a-z\d]+/g, '');

const isStale = (request: Sent): boolean => request.failure?.reason === 'Conflict' && !isFieldConflict(request);

/** The refusal that the test's message repeats, or that was the last thing before it failed. `requests` are the test's own. */
export function refusedRequest(requests: Sent[], { message = '', failedAt }: Test): Sent | undefined {
  const isRefused = (request: Sent) =>
    request.code >= 400 &&
    !(isAbsence(request) && request.verb === 'get') &&
    (!isPassedOn(request) || request.code === 403);
  const said = words(message);
  // Conflicts end alike, and refusals by one webhook begin alike. So a part counts only for a message that was cut.
  const quoted = (part: (own: string) => string) =>
    requests.findLast((each) => {
      const own = words(each.failure?.message ?? '');
      return isRefused(each) && own.length > 10 && said.includes(part(own));
    });
  // A clean-up does not mind what is gone already.
  const last = requests.findLast((each) => !(isAbsence(each) && isDeletion(each)));
  // A negative test that gets its refusal, and fails on the words of that, quotes it too.
  return (
    quoted((own) => own) ??
    quoted((own) => own.slice(-60)) ??
    quoted((own) => own.slice(0, 120)) ??
    (last && failedAt !== undefined && isRefused(last) && failedAt - (last.lastAt ?? last.at) < 500 ? last : undefined)
  );
}

/** For a test that wanted an error, where its last write was a dry run that went through. */
export function linksOfDryRun(recording: Recording, span: Span, requests: Sent[], testMessage: string): Link[] {
  const since = requests.findLast((each) => isWrite(each) && !isDeletion(each))?.at ?? span.since;
  const dryRun = dryRunsOf(recording).findLast(({ at }) => at >= since && at <= span.until);
  if (!dryRun || dryRun.code >= 400 || !expectedError(testMessage)) return [];
  const object = targetOf(recording, dryRun, dryRun.at);
  const message = 'passed a dry run. The test expected an error, but no webhook or validation refused that write';
  return [{ type: 'asserted', implies: { object, reason: 'not-as-asserted', message, evidence: [] } }];
}

/** With no report of the tests: the job's writes that were refused and never made good. A negative test has those too. */
export const refusedWrites = perRecording((recording): Sent[] => {
  const writes = requestsOfTheJob(recording).filter((each) => isWrite(each) && !isDeletion(each));
  const last = new Map(writes.map((each) => [[resourceOf(each), each.namespace, each.name].join(' '), each]));
  return [...last.values()].filter(({ code }) => code >= 400).sort((a, b) => a.at - b.at);
});

/** Those from a stale copy, which no test asks for. The job may have shrugged them off. */
export const lostWrites = (recording: Recording): Problem[] =>
  refusedWrites(recording)
    .filter(isStale)
    .flatMap((write) =>
      linksOfRefusal(recording, write, []).flatMap((link) =>
        'implies' in link ? { ...link.implies, since: write.at, until: Infinity } : [],
      ),
    );

/** Where the last green run shows that no test asks for it. */
export function asFailure(recording: Recording, write: Sent): Failure {
  const [{ at, verb }, target] = [write, targetOf(recording, write, write.at)];
  const links = linksOfRefusal(recording, write, []);
  return { name: `tried to ${verb} ${target.subject}`, sort: 'wait', since: at, until: at, objects: [target], links };
}

export function linksOfRefusal(recording: Recording, request: Sent, tests: Test[]): Link[] {
  const { at, verb, code, failure } = request;
  const ref = targetOf(recording, request, at);
  const object = objectWith(recording, ref.uid);
  const text = failure?.message ?? `the server answered with ${code}`;
  const evidence = [{ source: 'audit' as const, at, text: `${verb} got ${code}: ${text}` }];
  const refused = (message: string, remedy?: string): Link[] => [
    {
      type: 'own-request',
      implies: { object: ref, reason: 'test-request-refused', message, remedy, evidence, clues: [{ text }] },
    },
  ];
  if (object && isStale(request)) {
    const index = object.sightings.findLastIndex((each) => each.at <= at + 20);
    const [before, after] = [object.sightings[index - 1], object.sightings[index]];
    const write = requestsAbout(recording, object).findLast((each) => isChange(each) && each.at <= at);
    const writer = (write && senderOf(recording, write)?.subject) ?? after?.writer;
    const change =
      before && after
        ? `: ${writer ? shortSubject(writer) : 'somebody'} had changed it ${formatDuration(Math.max(0, at - after.at))} earlier (${describeChange(before.state, after.state)})`
        : '';
    return refused(
      `was written by the test from a stale copy, so the API server rejected that as a conflict${change}`,
      'read it again and retry, as with retry.RetryOnConflict, or patch it.',
    );
  }
  if (code === 409 && object && failure?.reason === 'AlreadyExists') {
    const maker = tests.find(
      ({ scope, timing, start, end }) =>
        scope === 'test' && timing === 'exact' && start <= object.since && object.since <= end,
    );
    const state = (object.deletedAt ?? Infinity) <= at ? 'was still being deleted' : 'already existed';
    return refused(
      `${state} when the test tried to create it${maker ? `. It is from the test "${maker.name}"` : ''}`,
      'give each test its own names, or wait until the clean-up is done.',
    );
  }
  // A webhook that cannot be called has a cause of its own.
  return code >= 500
    ? [
        ...linksTo('request', [ref]),
        ...refused(`could not be written: the test's ${verb} failed: ${text}`).map((link): Link => ({
          ...link,
          type: 'asserted',
        })),
      ]
    : refused(`was rejected by the API server when the test tried to ${verb} it: ${text}`);
}
