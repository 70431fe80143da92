import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Api } from '../../../kube/api.ts';
import type { Pod } from '../../../kube/pods.ts';
import { sourceOfKind } from '../../entry.ts';
import {
  refusingReader,
  whyNoQuotes,
  whyNoSecrets,
  type Notes,
  type Reader,
  type Scope,
  type Source,
} from '../../source.ts';
import { objects } from '../objects.ts';
import { apiFeed } from './api-feed.ts';
import type { Feed } from './feed.ts';
import { nodeFeed } from './node-feed.ts';
import { Runs, type LogPiece } from './runs.ts';

export const logs: Source<LogPiece> = {
  name: 'logs',
  onlyExplains: true,
  needs: [objects],
  open(api, notes, scope) {
    const refusal = whyNoQuotes(scope) ?? whyNoSecrets(scope);
    return refusal === undefined ? new LogReader(api, notes, scope) : refusingReader(notes, refusal);
  },
};

const pauses = { usual: 2000, least: 100, longest: 10_000 };

/** In characters a millisecond. Above it rounds come less often, and so more of a flood is passed over. */
const ampleRate = 400;

/** Each feed has its own pace, so that a node that does not answer holds up no other. */
interface Lane {
  feed: Feed;
  inTurn: ReturnType<typeof pLimit>;
  /** Aborted when a run begins or ends. */
  news: AbortController;
  failure?: unknown;
}

class LogReader implements Reader {
  readonly #notes: Notes<LogPiece>;
  readonly #scope: Scope;
  readonly #runs = new Runs();
  readonly #lanes: Lane[];
  #isFollowing = false;

  constructor(api: Api, notes: Notes<LogPiece>, scope: Scope) {
    this.#notes = notes;
    this.#scope = scope;
    const nodes = scope.session?.nodes.map(({ name }) => name) ?? [];
    const feeds = [
      ...nodes.map((node) => nodeFeed(scope.env, node, this.#runs)),
      apiFeed(api, (node) => !nodes.includes(node), this.#runs),
    ];
    this.#lanes = feeds.map((feed) => ({ feed, inTurn: pLimit(1), news: new AbortController() }));
    scope.listen<Pod>({ name: sourceOfKind('pods') }, (entry) => {
      const node = this.#runs.notice(entry);
      if (node !== undefined) this.#lanes.find(({ feed }) => feed.covers(node))?.news.abort();
    });
  }

  async follow(signal: AbortSignal): Promise<void> {
    this.#isFollowing = true;
    await Promise.all(this.#lanes.map((lane) => this.#follow(lane, signal)));
    this.#isFollowing = false;
  }

  async catchUp(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#lanes.map((lane) => this.#round(lane, signal, true)));
    const failed = this.#lanes.find(({ failure }) => failure);
    if (failed) throw failed.failure;
  }

  async #follow(lane: Lane, signal: AbortSignal): Promise<void> {
    const pause = (time: number, end: AbortSignal) => sleep(time, undefined, { signal: end }).catch(() => undefined);
    while (!signal.aborted) {
      lane.news = new AbortController();
      const size = await this.#round(lane, signal, false);
      const failed = this.#lanes.find(({ failure }) => failure);
      if (failed) this.#notes.unreadable(failed.failure);
      else this.#notes.readable();
      const rest = lane.failure ? pauses.longest : Math.min(size / ampleRate, pauses.longest);
      const least = Math.min(Math.max(pauses.least, rest / 4), pauses.usual);
      await pause(least, signal);
      await pause(Math.max(pauses.usual, rest) - least, AbortSignal.any([signal, lane.news.signal]));
    }
    lane.feed.close();
  }

  /** Gives how much it has noted, and never rejects. What a feed gave before it failed is noted all the same. */
  #round(lane: Lane, signal: AbortSignal, isAsked: boolean): Promise<number> {
    return lane.inTurn(async () => {
      let failure: unknown;
      await lane.feed.read(signal, isAsked).catch((error: unknown) => (failure = error));
      if (!this.#isFollowing) lane.feed.close();
      const size = await this.#note(lane.feed, signal).catch((error: unknown) => ((failure ??= error), 0));
      lane.failure = failure;
      return size;
    });
  }

  async #note(feed: Feed, signal: AbortSignal): Promise<number> {
    const runs = this.#runs.on((node) => feed.covers(node));
    const due = runs.filter(({ hasNews }) => hasNews);
    if (due.length > 0) await this.#scope.readSecrets(signal);
    const size = due.reduce((sum, run) => sum + run.size, 0);
    for (const run of due) this.#notes.added(run.key, run.take());
    for (const run of runs) if (run.isReadOut && this.#runs.isPast(run)) this.#runs.forget(run);
    return size;
  }
}
