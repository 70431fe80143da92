import { hookOf, releaseOf } from '../../history/lineage.ts';
import type { Tracked } from '../../history/objects.ts';
import { seenPods } from '../../history/pods.ts';
import { helmReleasesOf, reached, revisionOf, type Release } from '../../history/releases.ts';
import { refusalsOf } from '../../history/requests/refusals.ts';
import { targetOf } from '../../history/requests/requests.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import { indexed, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { linksTo, problemAbout, statusEvidence, type Problem } from '../problem.ts';

/** Helm's releases. One that failed points at what it was waiting for. */
export const helm: Analyser = {
  name: "Helm's releases",
  problems: (recording) => [...failedAttempts(recording), ...failedTests(recording)],
};

/** `helm test` leaves the release as it was. Only the last run of a test counts. */
function failedTests(recording: Recording): Problem[] {
  const runs = [...seenPods(recording).values()].filter((pod) => hookOf(pod.controller ?? pod)?.startsWith('test'));
  return [...new Map(runs.map((pod) => [pod.workload.subject, pod])).values()].flatMap((pod): Problem | [] => {
    const failure = pod.intact.find(({ state }) => state.status?.phase === 'Failed');
    const release = releaseOf(recording, pod.controller ?? pod);
    if (!failure || !release || (pod.controller && readinessOf(pod.controller.last.state).is === 'ready')) return [];
    return {
      ...problemAbout(release.ref, { since: pod.since, until: failure.at }, 'helm-release-failed'),
      message: `failed its test ${pod.name}`,
      evidence: [],
      links: linksTo('owns', [pod.workload]),
    };
  });
}

const refusalsByProgram = indexed(refusalsOf, ({ by, namespace }) => [
  by.program.replace(/^helm.*/, 'helm'),
  namespace,
]);

/** Of all that have had a name, only the last counts. A rollback undoes an attempt, and mends nothing. */
const failedAttempts = (recording: Recording): Problem[] =>
  [...new Map(helmReleasesOf(recording).map((each) => [each.ref.subject, each])).values()].flatMap((release) => {
    const last = release.records.findLastIndex((each) => !reached(each, /^pending-rollback/));
    return release.records
      .filter((_, index, all) => index === last || index === all.length - 1)
      .flatMap((record) => problemOf(recording, release, record) ?? []);
  });

function problemOf(recording: Recording, { ref, namespace }: Release, record: Tracked): Problem | undefined {
  const [pending, failure] = [/^pending/, /^failed/].map((status) => reached(record, status));
  if (!failure && (!pending || reached(record, /^(deployed|superseded)/))) return undefined;
  const action = pending?.status.slice('pending-'.length) ?? (revisionOf(record) > 1 ? 'upgrade' : 'install');
  const { since } = record;
  const gaveUp = failure ?? reached(record, /^uninstall/);
  const until = gaveUp?.at ?? Infinity;
  const refused = [namespace, undefined]
    .flatMap((scope) => refusalsByProgram(recording, 'helm', scope))
    .flatMap((each) => (each.lastAt >= since && each.firstAt <= until ? targetOf(recording, each, each.lastAt) : []));
  const brief = gaveUp ? `failed its ${action}` : `has not finished its ${action}`;
  const status = failure?.status ?? record.last.state.metadata.labels?.status;
  return {
    ...problemAbout(ref, { since, until }, gaveUp ? 'helm-release-failed' : 'helm-release-failed:pending'),
    message: `${brief}, and nothing that was seen of its objects explains that. Helm's own error is in the log of its step`,
    brief,
    evidence: [statusEvidence(`revision ${revisionOf(record)} is ${status}`, gaveUp?.at ?? since)],
    links: [...linksTo('request', refused), ...linksTo('owns', [ref], true), ...linksTo('suspects', [ref], true)],
  };
}
