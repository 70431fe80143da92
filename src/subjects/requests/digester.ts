import { parseRequest, type Request } from './audit-event.ts';
import { Interests } from './interests.ts';
import { Refusals, type Filter } from './refusals.ts';
import type { RequestDigest } from './request-digest.ts';
import { Rewritings } from './rewritings.ts';
import { isBesideTheJob } from './routine.ts';

/** In order, though the lines may be of several control planes. What came before `since` is the cluster's own start. */
export const requestsOfTheJob = (lines: string[], since: number): Request[] =>
  lines
    .flatMap((line) => parseRequest(line) ?? [])
    .filter((request) => request.at >= since && !isBesideTheJob(request))
    .sort((a, b) => a.at - b.at);

/** Requests in, and changes of the digest out, in bounded memory. */
export class Digester {
  readonly rewritings: Rewritings;
  readonly #refusals: Refusals;
  readonly #interests: Interests;
  readonly #changes = new Map<string, { digest: RequestDigest; isNews: boolean }>();

  constructor() {
    const changed = (key: string, digest: RequestDigest, isNews = true) =>
      void this.#changes.set(key, { digest, isNews: isNews || (this.#changes.get(key)?.isNews ?? false) });
    this.rewritings = new Rewritings(changed);
    this.#refusals = new Refusals(changed);
    this.#interests = new Interests(changed);
  }

  add(requests: Request[], filter: Filter): void {
    for (const request of requests) {
      this.#refusals.add(request, filter);
      this.#interests.add(request);
      this.rewritings.add(request);
    }
  }

  /** Something was left out for lack of room. */
  get isFull(): boolean {
    return this.#refusals.isFull || this.#interests.isFull;
  }

  /** What has changed since it was last taken, by key. `news` leaves for later what has only happened again. */
  take(which: 'news' | 'all'): [string, RequestDigest][] {
    const taken = [...this.#changes].filter(([, { isNews }]) => isNews || which === 'all');
    for (const [key] of taken) this.#changes.delete(key);
    return taken.map(([key, { digest }]) => [key, digest]);
  }
}
