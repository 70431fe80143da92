import type { Cause, Explanation, Timeline } from '../base/cause.ts';
import { messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { entriesOf, type Recording } from '../recording/recording.ts';
import { Lineage } from '../subjects/lineage.ts';
import type { Subject } from '../subjects/subject.ts';
import { subjects as allSubjects } from '../subjects/subjects.ts';
import { isIn } from '../subjects/trouble.ts';
import { pods } from '../subjects/workloads/pod-source.ts';
import { unreadIn, wasAnythingRead, watchedIn } from './coverage.ts';
import { testTroubles } from './failed-tests.ts';
import { link } from './links.ts';
import { orderedRoots } from './order.ts';
import { settle } from './settle.ts';
import { timelineOf } from './timeline.ts';
import { causeOf } from './wording.ts';

export interface Question {
  /** Only causes that have an object in one of these, or a victim. Default: any. */
  namespaces?: string[];
  /** Only what was so at this time or later. */
  since?: number;
  /** Of the job so far. What a failed test was about comes first. */
  findings?: Finding[];
}

export interface Answer {
  explanation: Explanation;
  timeline: Timeline;
  wasAnythingRead: boolean;
}

/** Troubles in; linked and ordered causes out. */
export function explain(recording: Recording, question: Question = {}, subjects: Subject[] = allSubjects): Answer {
  const { namespaces = [], since = 0, findings = [] } = question;
  const failures = new Set<string>();
  // A subject that breaks, as on a damaged entry, does not hide the others.
  const guarded = <T>(subject: Subject, judge: () => T[] | undefined): T[] => {
    try {
      return judge() ?? [];
    } catch (error) {
      failures.add(
        `${subject.sources[0]?.title ?? subject.sources[0]?.name}: could not be judged: ${messageOf(error)}`,
      );
      return [];
    }
  };
  const linking = subjects.map((subject): Subject => ({
    ...subject,
    dependencies: (_, trouble) => guarded(subject, () => subject.dependencies?.(recording, trouble)),
    unread: () => guarded(subject, () => subject.unread?.(recording)),
  }));

  const things = subjects.flatMap((subject) => guarded(subject, () => subject.things?.(recording)));
  const lineage = new Lineage(things);
  const lostAt = lossOfSight(recording);
  const troubles = subjects
    .flatMap((subject) => guarded(subject, () => subject.troubles?.(recording)))
    .flatMap((trouble) => settle(trouble, lineage, trouble.since < lostAt ? lostAt : recording.endedAt) ?? []);
  const links = link(recording, linking, lineage, [...troubles, ...testTroubles(findings, lineage)]);
  const causes = orderedRoots(links, lineage)
    .filter(({ trouble, victims }) => [trouble, ...victims].some(({ until }) => until >= since))
    .map((root) => causeOf(root, lineage))
    .filter((cause) => touches(cause, (subject) => isIn(namespaces, subject)));
  return {
    explanation: {
      causes,
      unread: [...unreadIn(recording, linking), ...failures],
      watched: watchedIn(recording, things),
    },
    timeline: timelineOf(recording, things, [...links.keys()], findings),
    wasAnythingRead: wasAnythingRead(recording, subjects),
  };
}

const touches = ({ subject, victims }: Cause, isWanted: (subject: string) => boolean): boolean =>
  isWanted(subject) || victims.some((victim) => isWanted(victim.subject));

/** Once the cluster is out of reach for good, what was so at that moment stays so: nothing can be seen to be overdue. */
function lossOfSight(recording: Recording): number {
  const entries = entriesOf(recording, pods);
  const lost = entries.slice(entries.findLastIndex(({ type }) => type !== 'unreadable') + 1);
  return lost[0]?.at ?? recording.endedAt;
}
