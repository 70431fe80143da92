import { linksTo, type Link } from '../analysers/problem.ts';
import { listed, oneLine } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import { ownerReferenceOf } from '../history/lineage.ts';
import { absent, allObjects, type Ref } from '../history/objects.ts';
import { helmReleasesOf, reached } from '../history/releases.ts';
import { targetOf } from '../history/requests/requests.ts';
import type { Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import { hasFailed, type Test } from '../suites/test.ts';
import { assertedLook, assertedObjects } from './asserted.ts';
import { linksToObjects, type Failure } from './failure.ts';
import { jobRequestsIn } from './job-requests.ts';
import { lastWriter } from './last-writer.ts';
import { describeLook, looksAmong, type Look } from './looks.ts';
import { linksOfDryRun, linksOfRefusal, refusedRequest } from './own-request.ts';
import { linksToControllers, sceneOf } from './scene.ts';
import { lateChange, removalByAnother } from './timing.ts';
import { mayBeAboutStatus } from './values.ts';

/** More failures than these are nearly always the same again. */
export const mostFailedTests = 50;

/** The failed tests of the user's own suite, the earliest first. */
export const failedTests = (recording: Recording, tests: Test[]): Failure[] =>
  tests
    .filter((test) => hasFailed(test) && !test.hasFailedPart)
    .slice(0, mostFailedTests)
    .map((test) => {
      const { name, file, line, message, start: since } = test;
      const { did, ...answer } = answerFor(recording, test, tests);
      return { name, sort: 'test', since, ...answer, test: { name, file, line, message, did } };
    });

type Answer = Pick<Failure, 'until' | 'objects' | 'links' | 'scene'> & { did?: string };

function answerFor(recording: Recording, test: Test, tests: Test[]): Answer {
  const { start, end, failedAt, message = '', slowest, scope } = test;
  const span = { since: start, until: failedAt ?? end };
  const itself = absent(`${scope}/${oneLine(test.name.replaceAll('/', ' '), 60)}`);
  const ownFault = (reason: 'out-of-time' | 'test-failed', message: string): Link[] => [
    { type: 'asserted', implies: { object: itself, reason, message, evidence: [] } },
  ];
  if (slowest) {
    const took = listed(
      slowest.map(({ name, duration }) => `"${name}" (${formatDuration(duration)})`),
      5,
    );
    return {
      until: end,
      objects: [],
      links: ownFault(
        'out-of-time',
        `did not finish in its ${formatDuration(end - start)}. Most of that went to ${took}`,
      ),
    };
  }

  const beside = tests.filter(
    (other) =>
      other !== test &&
      other.scope === 'test' &&
      other.timing === 'exact' &&
      other.start < span.until - 50 &&
      other.end > start + 50,
  );
  const others = scope === 'test' && test.timing === 'exact' ? beside : [];
  const theirs = new Set(others.flatMap(({ namespace }) => (namespace === test.namespace ? [] : (namespace ?? []))));
  const requests = jobRequestsIn(recording, span).filter(({ namespace = '' }) => !theirs.has(namespace));

  const refused = refusedRequest(requests, others.length > 0 ? { ...test, failedAt: undefined } : test);
  if (refused)
    return { until: refused.lastAt ?? refused.at, objects: [], links: linksOfRefusal(recording, refused, tests) };

  const ofDryRun = others.length > 0 ? [] : linksOfDryRun(recording, span, requests, message);
  if (ofDryRun.length > 0) return { until: span.until, objects: [], links: ofDryRun };

  // Helm gives up a moment before its command ends, or takes the release away again.
  const releases = helmReleasesOf(recording).flatMap(({ ref, records }) => {
    const failure = records
      .map((record) => reached(record, /^failed/))
      .findLast((each) => each && each.at >= start && each.at <= span.until + 1000);
    return failure && (scope === 'command' || /\b(INSTALLATION|UPGRADE) FAILED/.test(message))
      ? { ref, at: failure.at }
      : [];
  });
  const look =
    releases.length > 0
      ? undefined
      : assertedLook(recording, test, requests, others.length > 0 ? goesOnAfter(recording, span.until) : undefined);
  if (!look) {
    const said = message ? `failed with "${oneLine(message, 400)}"` : 'failed';
    const links = [
      ...linksTo(
        'waited',
        releases.map(({ ref }) => ref),
      ),
      ...linksTo('installed', installedBefore(recording, tests, span.until, theirs), true),
      ...ownFault('test-failed', `${said}, and nothing that was seen in the cluster explains that`),
    ];
    return { until: releases.at(-1)?.at ?? span.until, objects: [], links };
  }

  const objects = assertedObjects(recording, test, look);
  const isOwn = ({ namespace, name }: Sent) =>
    others.length === 0 ||
    !look.request.namespace ||
    [look.request.namespace, test.namespace].includes(namespace ?? name);
  const scene = sceneOf(recording, span, look, objects, isOwn);
  const clash = removalByAnother(recording, scene, others);
  const ofReads = [
    ...linksToObjects(recording, mayBeAboutStatus(message) ? objects : [], /\bstatus\./i.test(message)),
    ...linksToControllers(scene),
    ...(clash.length > 0 ? clash : lateChange(recording, scene, 'the test', message)),
  ];
  // No controller has had a say in the answer to a write.
  const links = [...(isWrite(look.request) ? [] : ofReads), lastWriter(recording, scene, message)];
  return {
    until: look.until,
    objects,
    links,
    scene,
    did: `It ${describeLook(recording, look)}${look.until - look.since >= 1000 && !scene.sawChange ? ', and gave up' : ''}.`,
  };
}

/** A test that has failed polls no more. */
function goesOnAfter(recording: Recording, failedAt: number): (look: Look) => boolean {
  const keyOf = ({ request: { resource, namespace, name } }: Look) => [resource, namespace, name].join(' ');
  const later = looksAmong(jobRequestsIn(recording, { since: failedAt + 1, until: failedAt + 3000 }));
  const polled = new Set(later.filter(({ count, since }) => count > 1 && since < failedAt + 1500).map(keyOf));
  return (look) => polled.has(keyOf(look));
}

/** What the job has created and not removed, but for what a test that passed has left behind, and for the namespaces of others. */
function installedBefore(recording: Recording, tests: Test[], time: number, theirs: Set<string>): Ref[] {
  const created = new Set(
    jobRequestsIn(recording, { since: 0, until: time })
      .filter(({ code, namespace, name = '' }) => code === 201 && !theirs.has(namespace ?? name))
      .map((each) => targetOf(recording, each, each.at).uid),
  );
  const passed = tests.filter(({ scope, outcome }) => scope === 'test' && outcome === 'passed');
  return allObjects(recording)
    .filter(
      ({ uid, first, deletedAt = Infinity }) => created.has(uid) && deletedAt >= time && !ownerReferenceOf(first.state),
    )
    .filter(({ since }) => !passed.some(({ start, end }) => start <= since && since <= end))
    .map(({ ref }) => ref);
}
