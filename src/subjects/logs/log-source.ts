import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { mebibyte } from '../../base/user-file.ts';
import type { Api } from '../../kube/api.ts';
import { whyNoLogs, type Notes, type Reader, type Scope, type Source } from '../../recording/source.ts';
import { pods } from '../workloads/pod-source.ts';
import { apiFeed } from './api-source.ts';
import type { Feed } from './feed.ts';
import { nodeFeed } from './node-source.ts';
import type { RunLog } from './run-log.ts';
import { Runs } from './runs.ts';
import { logBudget, Writing } from './writing.ts';

export const logs: Source<RunLog> = {
  name: 'logs',
  title: "the containers' logs",
  onlyExplains: true,
  needs: [pods],
  open(api, notes, scope) {
    const refusal = whyNoLogs(scope);
    if (refusal === undefined) return new LogReader(api, notes, scope);
    return { follow: () => Promise.resolve(), catchUp: () => Promise.reject(new Error(refusal)) };
  },
};

const pauses = { usual: 2000, least: 100, longest: 10_000 };

/** Each feed has its own pace, so that a node that does not answer holds up no other. */
interface Lane {
  feed: Feed;
  inTurn: ReturnType<typeof pLimit>;
  /** Aborted when a run begins or ends. */
  news: AbortController;
  failure?: unknown;
}

class LogReader implements Reader {
  readonly #notes: Notes<RunLog>;
  readonly #scope: Scope;
  readonly #runs = new Runs();
  readonly #writing = new Writing();
  readonly #lanes: Lane[];
  #isFollowing = false;

  constructor(api: Api, notes: Notes<RunLog>, scope: Scope) {
    this.#notes = notes;
    this.#scope = scope;
    const nodes = scope.session?.nodes.map(({ name }) => name) ?? [];
    const feeds = [
      ...nodes.map((node) => nodeFeed(scope.env, node, this.#runs)),
      apiFeed(api, (node) => !nodes.includes(node), this.#runs),
    ];
    this.#lanes = feeds.map((feed) => ({ feed, inTurn: pLimit(1), news: new AbortController() }));
    scope.listen(pods, (entry) => {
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
    while (!signal.aborted && !this.#writing.isSpent) {
      lane.news = new AbortController();
      const before = process.cpuUsage();
      await this.#round(lane, signal, false);
      const { user, system } = process.cpuUsage(before);
      const busy = (user + system) / 1000;
      const failed = this.#lanes.find(({ failure }) => failure);
      if (failed) this.#notes.unreadable(failed.failure);
      else this.#notes.readable();
      // The more is logged, the longer the rest, and the more of a flood is passed over.
      const rest = lane.failure ? pauses.longest : Math.min(20 * busy, pauses.longest);
      await pause(Math.min(Math.max(pauses.least, 3 * busy), pauses.usual), signal);
      await pause(Math.max(pauses.usual, rest), AbortSignal.any([signal, lane.news.signal]));
    }
    lane.feed.close();
  }

  /** Never rejects. What a feed gave before it failed is written all the same. */
  #round(lane: Lane, signal: AbortSignal, isAsked: boolean): Promise<void> {
    return lane.inTurn(async () => {
      let failure: unknown;
      await lane.feed.read(signal, isAsked).catch((error: unknown) => (failure = error));
      if (!this.#isFollowing) lane.feed.close();
      await this.#write(lane.feed, signal, isAsked).catch((error: unknown) => (failure ??= error));
      lane.failure = failure;
    });
  }

  async #write(feed: Feed, signal: AbortSignal, isAsked: boolean): Promise<void> {
    const runs = this.#runs.on((node) => feed.covers(node));
    const due = runs.filter((run) => {
      run.digest.flush();
      const isHealthy = !run.hasEnded && (this.#runs.containerOf(run)?.healthy ?? false);
      return this.#writing.isDue(run, Date.now(), { isAsked, isHealthy });
    });
    if (due.length > 0) await this.#scope.learnSecrets(signal);
    for (const run of due) {
      if (this.#writing.isSpent) break;
      const log = run.log(this.#scope.filter);
      this.#notes.seen(run.key, log);
      this.#writing.note(run, log, Date.now(), isAsked);
    }
    if (this.#writing.isSpent) throw new Error(`their digests have reached ${logBudget.all / mebibyte} MiB`);
    for (const run of runs) if (run.isReadOut && this.#runs.isPast(run)) this.#runs.forget(run);
  }
}
