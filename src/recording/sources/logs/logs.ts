import pLimit from 'p-limit';
import { pause } from '../../../base/poll.ts';
import type { Api } from '../../../kube/api.ts';
import type { Pod } from '../../../kube/pods.ts';
import { sourceOfKind } from '../../entry.ts';
import { refusingReader, whyNoQuotes, whyNoSecrets, type Notes, type Scope, type Source } from '../../source.ts';
import { objects } from '../objects.ts';
import { apiFeed } from './api-feed.ts';
import { nodeFeed } from './node-feed.ts';
import { hasNews, Runs, takePiece, type Feed, type LogPiece } from './runs.ts';

export const logs: Source<LogPiece> = {
  name: 'logs',
  onlyFor: 'causes',
  after: objects,
  open(api, notes, scope) {
    const refusal = whyNoQuotes(scope) ?? whyNoSecrets(scope);
    return refusal === undefined ? openLogs(api, notes, scope) : refusingReader(notes, refusal);
  },
};

const pauses = { usual: 2000, least: 100, longest: 10_000 };

/** In characters a millisecond. Above it rounds come less often, and so more of a flood is passed over. */
const ampleRate = 400;

/** Each feed has its own pace, so that a node that does not answer holds up no other. */
interface Lane extends Feed {
  inTurn: ReturnType<typeof pLimit>;
  /** Aborted when a run begins or ends. */
  news?: AbortController;
  failure?: unknown;
}

function openLogs(api: Api, notes: Notes<LogPiece>, scope: Scope) {
  const runs = new Runs();
  const nodes = scope.session?.nodes.map(({ name }) => name) ?? [];
  const others = apiFeed(api, (node) => !nodes.includes(node), runs);
  const feeds = [...nodes.map((node) => nodeFeed(scope.env, node, runs)), others];
  const lanes = feeds.map((feed): Lane => ({ ...feed, inTurn: pLimit(1) }));
  const failure = () => lanes.find(({ failure }) => failure)?.failure;
  let isFollowing = false;
  scope.listen<Pod>({ name: sourceOfKind('pods') }, (entry) => {
    const node = runs.notice(entry);
    if (node !== undefined) lanes.find(({ covers }) => covers(node))?.news?.abort();
  });

  async function follow(lane: Lane, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const news = (lane.news = new AbortController());
      const size = await lane.inTurn(round, lane, signal, false);
      if (failure()) notes.unreadable(failure());
      else notes.readable();
      const rest = lane.failure ? pauses.longest : Math.min(size / ampleRate, pauses.longest);
      const least = Math.min(Math.max(pauses.least, rest / 4), pauses.usual);
      await pause(least, signal);
      await pause(Math.max(pauses.usual, rest) - least, AbortSignal.any([signal, news.signal]));
    }
    lane.close?.();
  }

  /** Gives how much it has noted, and never rejects. What a feed gave before it failed is noted all the same. */
  async function round(lane: Lane, signal: AbortSignal, isAsked: boolean): Promise<number> {
    let failure: unknown;
    await lane.read(signal, isAsked).catch((error: unknown) => (failure = error));
    if (!isFollowing) lane.close?.();
    const size = await note(lane, signal).catch((error: unknown) => ((failure ??= error), 0));
    lane.failure = failure;
    return size;
  }

  async function note({ covers }: Feed, signal: AbortSignal): Promise<number> {
    const all = runs.on(covers);
    const due = all.filter(hasNews);
    if (due.length > 0) await scope.readSecrets(signal);
    const size = due.reduce((sum, run) => sum + run.size, 0);
    for (const run of due) notes.added(run.key, takePiece(run));
    for (const run of all) runs.forgetIfPast(run);
    return size;
  }

  return {
    async follow(signal: AbortSignal) {
      isFollowing = true;
      await Promise.all(lanes.map((lane) => follow(lane, signal)));
      isFollowing = false;
    },
    async catchUp(signal: AbortSignal) {
      await Promise.all(lanes.map((lane) => lane.inTurn(round, lane, signal, true)));
      if (failure()) throw failure();
    },
  };
}
