import { join } from 'node:path';
import { appendJsonLines, readJsonLines } from '../base/files.ts';
import { pause } from '../base/poll.ts';
import { Cancelled, type World } from '../base/world.ts';
import type { Api } from '../kube/api.ts';
import type { Target } from '../kube/target.ts';
import type { Session } from '../session/session.ts';
import { noCalls, readAdmissionCounters, type AdmissionCounters } from './admission-counters.ts';
import { counterKey, listWebhooks } from './configurations.ts';

export const failureKinds = ['failed', 'skipped', 'errored'] as const;
export type FailureKind = (typeof failureKinds)[number];

/** One counter rose from `from` to `to` while kindguard sent requests, so that many of those failures were its own. */
export interface OwnFailures {
  server: number;
  /** A `counterKey`. */
  webhook: string;
  kind: FailureKind;
  from: number;
  to: number;
  requests: number;
}

/** Without the counters, the error that reading them gave. */
export type Counted<T> = { result: T } & ({ before: AdmissionCounters; after: AdmissionCounters } | { blind: unknown });

/** Sends requests that the `webhooks` guard is not to hold against the job. */
export async function asOwnCalls(
  world: World,
  target: Target,
  requestsSent: () => number,
  send: () => Promise<void>,
): Promise<void> {
  await (target.session ? countOwnCalls(world, target, requestsSent, send) : send());
}

/** Reads the API server's counters around some requests, and notes the failures that they may have caused. */
export async function countOwnCalls<T>(
  { signal }: World,
  { api, session }: Target,
  requestsSent: () => number,
  send: () => Promise<T>,
): Promise<Counted<T>> {
  const before = await readAdmissionCounters(api, signal).catch((blind: unknown) => ({ blind }));
  if ('blind' in before) return { ...before, result: await send() };
  const [sent] = await Promise.allSettled([send()]);
  const isCancelled = signal.reason instanceof Cancelled;
  // Requests that were cut short count too, once the server is done with them. So this read has a deadline of its own.
  const deadline = AbortSignal.timeout(isCancelled ? 5000 : 30_000);
  if (sent.status === 'rejected' && !isCancelled) await pause(1000, deadline);
  const after = await readAdmissionCounters(api, deadline).catch((blind: unknown) => ({ blind }));
  if (session && !('blind' in after)) {
    const rises = await withEachCondition(api, risesBetween(before, after, requestsSent()), deadline);
    if (rises.length > 0) appendJsonLines(fileOf(session), rises);
  }
  if (sent.status === 'rejected') throw sent.reason;
  return 'blind' in after ? { ...after, result: sent.value } : { before, after, result: sent.value };
}

/** A damaged line costs a warning too many, and no verdict. */
export const readOwnFailures = (session: Session): OwnFailures[] => readJsonLines(fileOf(session));

/**
 * Which of one counter's failures were kindguard's own, numbering them from 1. Probes overlap, with each other and
 * with the job's requests, so each takes no more than it sent, and only from those that happened meanwhile.
 */
export function ownOrdinals(rises: OwnFailures[]): number[] {
  const taken = new Set<number>();
  for (const { from, to, requests } of rises.toSorted((a, b) => a.to - b.to)) {
    const goal = taken.size + requests;
    for (let ordinal = from + 1; ordinal <= to && taken.size < goal; ordinal++) taken.add(ordinal);
  }
  return [...taken];
}

// The API allows no more.
const mostConditions = 64;

/** One request can raise the count of errors once for each of a webhook's matchConditions. */
async function withEachCondition(api: Api, rises: OwnFailures[], signal: AbortSignal): Promise<OwnFailures[]> {
  if (!rises.some(({ kind }) => kind === 'errored')) return rises;
  const webhooks = await listWebhooks(api, signal).catch(() => []);
  return rises.map((rise) => {
    const conditions = webhooks.find((each) => counterKey(each) === rise.webhook)?.matchConditions?.length;
    return rise.kind === 'errored' ? { ...rise, requests: rise.requests * (conditions ?? mostConditions) } : rise;
  });
}

const fileOf = (session: Session): string => join(session.folder, 'own-webhook-failures.jsonl');

function risesBetween(before: AdmissionCounters, after: AdmissionCounters, requests: number): OwnFailures[] {
  if (before.server !== after.server) return [];
  return [...after.webhooks].flatMap(([webhook, counts]) =>
    failureKinds.flatMap((kind) => {
      const from = (before.webhooks.get(webhook) ?? noCalls)[kind];
      return counts[kind] > from ? [{ server: after.server, webhook, kind, from, to: counts[kind], requests }] : [];
    }),
  );
}
