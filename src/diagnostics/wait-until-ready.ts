import { wording, type Finding } from '../base/finding.ts';
import { DeadlineError, NotYet, poll, type PollOptions } from '../base/poll.ts';
import { counted, listed } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import type { World } from '../base/world.ts';
import { awaitedIn, type Standstill } from '../causes/awaited.ts';
import { filterFor } from '../credentials/filter.ts';
import type { Target } from '../kube/target.ts';
import { sessionFilter } from '../recording/cluster-filter.ts';
import type { SourceEntry } from '../recording/entry.ts';
import { addEntry, emptyRecording } from '../recording/journal.ts';
import { openReaders } from '../recording/readers.ts';
import { blindSpot, type Recording } from '../recording/recording.ts';
import { deletions } from '../subjects/deletions/deletions.ts';
import { events } from '../subjects/events/events.ts';
import { subjects as allSubjects } from '../subjects/subjects.ts';
import type { Awaited } from '../subjects/trouble.ts';

export interface Waiting {
  /** None means all. */
  namespaces: string[];
  /** Only what this subject, such as a Helm release, owns or has installed. */
  owner?: string;
  within: number;
  /** For how long it must then stay so. */
  holds?: number;
}

const judging = allSubjects.filter(({ awaited }) => awaited);
const subjects = [...judging, events];

// What was applied just now may take a moment to make its first object.
const emptyGrace = 5000;
const most = { lines: 10, findings: 50 };

/** Waits until everything there is as its spec asks, and says what it waits for each time that changes. */
export async function waitUntilReady(
  world: World,
  { api, session }: Target,
  { namespaces, owner, within, holds = 0 }: Waiting,
): Promise<Finding[]> {
  const began = Date.now();
  const growing = emptyRecording(began);
  const filter = sessionFilter(filterFor(world.env), session);
  const unfiltered: SourceEntry[] = [];
  const readers = openReaders(
    api,
    subjects.flatMap(({ sources }) => sources),
    (entry) => unfiltered.push(entry),
    { env: world.env, session },
  );
  const over = new AbortController();
  void readers.follow(AbortSignal.any([world.signal, over.signal]));
  const show = changesTo(world);
  let standstill: Standstill = { awaited: [], count: 0, empty: [] };
  const look = async () => {
    // Before a judge clips a text: half a credential would not be found.
    const news = unfiltered.splice(0);
    if (news.length > 0) for (const entry of (await filter.apply(news, 1000)).data) addEntry(growing, entry);
    // A recording's indexes are built once, so each look takes a new one.
    const recording = { ...growing, endedAt: Date.now() };
    standstill = awaitedIn(recording, subjects, namespaces, owner);
    return recording;
  };
  const isWaiting = () => standstill.awaited.some(({ isSkipped }) => !isSkipped);
  const isEmpty = () => standstill.empty.length > 0;

  try {
    let isCurrent = false;
    const attempt = async (signal: AbortSignal) => {
      await look();
      // A watch may be behind, and some deletions show only in a list. So neither a pass nor a long wait rests on them.
      const isDeleting = standstill.awaited.every(({ why, isSkipped }) => isSkipped ?? /delet/.test(why));
      if (!isCurrent || isDeleting) await readers.catchUp(signal, 'causes');
      const blind = whyBlind(await look());
      isCurrent = true;
      show(
        blind
          ? [{ subject: 'the cluster', why: `cannot be read in full: ${blind}` }, ...standstill.awaited]
          : standstill.awaited,
      );
      if (blind) throw new (/\b(Forbidden|Unauthorized): /.test(blind) ? Refused : Error)(blind);
      if (isEmpty() ? Date.now() - began < emptyGrace : isWaiting()) throw new NotYet();
    };
    const pacing = { every: 250, signal: world.signal };
    await poll({ ...pacing, within, isFatal: (error) => error instanceof Refused }, attempt);
    if (holds > 0) await keepTrue({ ...pacing, within: holds }, attempt);
  } catch (error) {
    const last = error instanceof DeadlineError ? error.last : error;
    if (!(last instanceof NotYet) && !world.signal.aborted)
      return [
        {
          check,
          subject: scopeOf(namespaces),
          outcome: 'unknown',
          ...wording(`could not be read: ${(last as Error).message}`),
        },
      ];
    if (world.signal.aborted && !isWaiting()) throw error;
  } finally {
    over.abort();
  }
  return findingsOf(standstill, namespaces, { since: began, until: Date.now() });
}

/** Repeats the attempt until the deadline. The first error ends it. */
async function keepTrue(options: PollOptions, attempt: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const holding = new NotYet();
  await poll({ ...options, isFatal: (error) => error !== holding }, async (signal) => {
    await attempt(signal);
    throw holding;
  }).catch((error: unknown) => {
    if (!(error instanceof DeadlineError)) throw error;
  });
}

const check = 'wait';

const scopeOf = (namespaces: string[]): string => listed(namespaces) || 'all namespaces';

/** Waiting does not bring a permission. */
class Refused extends Error {}

function whyBlind(recording: Recording): string | undefined {
  const blind = judging.flatMap(({ sources }) => sources).flatMap((source) => blindSpot(recording, source) ?? []);
  // Listing every kind for its finalizers fails wherever one API is down, and the watched kinds show their own.
  const [reason] = [
    ...blind,
    ...judging.flatMap((subject) => (subject === deletions ? [] : (subject.unread?.(recording) ?? []))),
  ];
  return reason;
}

function changesTo({ log }: World): (awaited: Awaited[]) => void {
  const shown = new Map<string, string>();
  return (awaited) => {
    const waiting = new Map(
      awaited.flatMap(({ subject, why, isSkipped }) => (isSkipped ? [] : [[subject, why] as const])),
    );
    const done = [...shown.keys()].filter((subject) => !waiting.has(subject));
    // The rest get their turn at the next look.
    const changed = [...waiting].filter(([subject, why]) => shown.get(subject) !== why).slice(0, most.lines);
    for (const subject of done) shown.delete(subject);
    for (const [subject, why] of changed) shown.set(subject, why);
    if (done.length > 0) log.info(`no longer waiting for ${listed(done, most.lines)}`);
    for (const [subject, why] of changed) log.info(`waiting for ${subject}: it ${why}`);
  };
}

function findingsOf(
  { awaited, count, empty }: Standstill,
  namespaces: string[],
  span: { since: number; until: number },
): Finding[] {
  const took = formatDuration(span.until - span.since);
  const skipped = awaited.filter(({ isSkipped }) => isSkipped);
  const unready = awaited.filter(({ isSkipped }) => !isSkipped);
  const findings: Finding[] = [
    ...empty.map((subject): Finding => ({
      check,
      subject,
      outcome: 'fail',
      message: 'this namespace has nothing to wait for',
      advice: ['Check its spelling, and that the install came first.'],
    })),
    ...skipped
      .slice(0, most.findings)
      .map(({ subject, why }): Finding => ({ check, subject, outcome: 'skipped', message: `it ${why}` })),
  ];
  const subject = scopeOf(namespaces);
  if (empty.length > 0) return findings;
  if (unready.length === 0)
    return [
      ...findings,
      { check, subject, outcome: 'pass', message: `${counted(count - skipped.length, 'object')} ready after ${took}` },
    ];
  const names = unready.map((each) => each.subject);
  const evidence = unready
    .slice(0, most.findings)
    .map((each) => ({ source: 'status' as const, text: `${each.subject}: it ${each.why}` }));
  return [
    ...findings,
    {
      check,
      subject,
      outcome: 'fail',
      message: `after ${took}, still waiting for ${listed(names)}`,
      evidence,
      test: { ...span, subjects: names },
    },
  ];
}
