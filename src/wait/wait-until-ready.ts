import { messageOf } from '../base/errors.ts';
import { wording, type Finding } from '../base/finding.ts';
import { DeadlineError, NotYet, poll, type PollOptions } from '../base/poll.ts';
import { listed, oneLine } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { filterFor } from '../credentials/filter.ts';
import { podsPath } from '../kube/pods.ts';
import type { Target } from '../kube/target.ts';
import { provingTime } from '../readiness/pod.ts';
import { sessionFilter, type ClusterFilter } from '../recording/cluster-filter.ts';
import { whyNoQuotes } from '../recording/source.ts';
import { check, findingsOf, scopeOf } from './findings.ts';
import { LiveObjects } from './live-objects.ts';
import { surveyOf, type Note, type Selection, type Survey } from './survey.ts';

export interface Waiting extends Selection {
  within: number;
  /** For how long it must then stay so. */
  holds?: number;
}

// What was applied just now may take a moment to make its first object.
const emptyGrace = 5000;

// A controller may report a failure for a moment, between two steps of its work.
const failureGrace = 2000;

const answerDeadline = 3000;
const mostLines = 10;

/** Waiting does not bring a permission. */
class Refused extends Error {}

/** Nor does it bring back what has failed for good. */
class FailedForGood extends NotYet {}

/** Waits until everything there is as its spec asks, and says what it waits for each time that changes. */
export async function waitUntilReady(
  world: World,
  { api, session }: Target,
  { within, holds = 0, ...selection }: Waiting,
): Promise<Finding[]> {
  const began = Date.now();
  const over = new AbortController();
  const live = new LiveObjects(api, AbortSignal.any([world.signal, over.signal]));
  const mayQuote = !whyNoQuotes({ session });
  const printable = printableBy(sessionFilter(filterFor(world.env), session));
  const show = changesTo(world);
  const look = (now = Date.now()) => surveyOf(live, selection, { now, mayQuote });
  let survey: Survey | undefined;
  let failingSince: number | undefined;

  const attempt = async (signal: AbortSignal) => {
    // A watch may be behind, and some deletions show only in a list. So neither a pass nor a long wait rests on them.
    let seen = look();
    if (!survey || live.blind || seen.waiting.every(({ isDeleting }) => isDeleting)) {
      await live.catchUp(signal);
      seen = look();
    }
    const { blind } = live;
    survey = await printable(seen);
    show([...(blind ? [{ subject: 'the cluster', why: `cannot be read in full: ${blind}` }] : []), ...survey.waiting]);
    if (blind) throw new (/\b(Forbidden|Unauthorized): /.test(blind) ? Refused : Error)(blind);
    failingSince = survey.waiting.some(({ isFinal }) => isFinal) ? (failingSince ?? Date.now()) : undefined;
    if (failingSince && Date.now() - failingSince >= failureGrace) throw new FailedForGood();
    if (survey.empty.length > 0 ? Date.now() - began < emptyGrace : survey.waiting.length > 0) throw new NotYet();
  };

  const pacing = { every: 250, signal: world.signal };
  const isFatal = (error: unknown) => error instanceof Refused || error instanceof FailedForGood;
  try {
    await poll({ ...pacing, within, isFatal }, attempt).catch((error: unknown) => {
      // A pod that became Ready in time must not fail for the time that it takes to be sure of it.
      const isLate = error instanceof DeadlineError && error.last instanceof NotYet && survey?.empty.length === 0;
      if (!isLate || look(Date.now() + provingTime).waiting.length > 0) throw error;
      return poll({ ...pacing, within: provingTime, isFatal }, attempt);
    });
    if (holds > 0) await keepTrue({ ...pacing, within: holds }, attempt);
  } catch (error) {
    const last = error instanceof DeadlineError ? error.last : error;
    if (world.signal.aborted && !survey?.waiting.length) throw error;
    if (!world.signal.aborted) {
      // The watches of a server that hangs stay open, and show nothing new.
      const request = { signal: world.signal, query: { limit: 1 }, within: answerDeadline };
      const unread =
        last instanceof NotYet
          ? await api.get(podsPath(), request).then(
              () => undefined,
              (error: unknown) => error,
            )
          : last;
      const subject = scopeOf(selection.namespaces);
      if (unread)
        return [{ check, subject, outcome: 'unknown', ...wording(`could not be read: ${messageOf(unread)}`) }];
    }
  } finally {
    over.abort();
  }
  return findingsOf(survey ?? look(), selection.namespaces, { since: began, until: Date.now() });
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

/** Removes credentials from each reason before it is clipped: half of one would not be found. */
function printableBy(filter: ClusterFilter): (survey: Survey) => Promise<Survey> {
  const known = new Map<string, string>();
  return async (survey) => {
    const { waiting, skipped, idle } = survey;
    const news = [...new Set([...waiting, ...skipped, ...idle].map(({ why }) => why))].filter((why) => !known.has(why));
    const filtered =
      news.length > 0
        ? (
            await filter.apply(
              news.map((why) => ({ why })),
              1000,
            )
          ).data
        : [];
    for (const [index, why] of news.entries()) known.set(why, oneLine(filtered[index]?.why ?? '', 500));
    const clean = <Each extends Note>(notes: Each[]) =>
      notes.map((each) => ({ ...each, why: known.get(each.why) ?? '' }));
    return { ...survey, waiting: clean(waiting), skipped: clean(skipped), idle: clean(idle) };
  };
}

function changesTo({ log }: World): (notes: Note[]) => void {
  const shown = new Map<string, string>();
  return (notes) => {
    const waiting = new Map(notes.map(({ subject, why }) => [subject, why]));
    const done = [...shown.keys()].filter((subject) => !waiting.has(subject));
    // The rest get their turn at the next look.
    const changed = [...waiting].filter(([subject, why]) => shown.get(subject) !== why).slice(0, mostLines);
    for (const subject of done) shown.delete(subject);
    for (const [subject, why] of changed) shown.set(subject, why);
    if (done.length > 0) log.info(`no longer waiting for ${listed(done, mostLines)}`);
    for (const [subject, why] of changed) log.info(`waiting for ${subject}: it ${why}`);
  };
}
