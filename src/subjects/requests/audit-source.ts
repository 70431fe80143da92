import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { silentLog, withDeadline, type World } from '../../base/world.ts';
import { readAuditLog, startOfLog } from '../../kind/audit-log.ts';
import { auditFolder } from '../../kind/audit.ts';
import { metadataOnlyChanges, type Api } from '../../kube/api.ts';
import { whyNoQuotes, type Notes, type Reader, type Scope, type Source } from '../../recording/source.ts';
import { openSession, type Session } from '../../session/session.ts';
import type { Request } from './audit-event.ts';
import { Digester, requestsOfTheJob } from './digester.ts';
import type { RequestDigest, RequestTarget } from './request-digest.ts';
import { rewritingLimits, type Version } from './rewritings.ts';
import { isRefusal } from './routine.ts';

/** Each read is a `docker exec`. */
const readEvery = 5000;
/** What has only happened again is noted when the recording is asked for, and else after this pause. */
const pauseAfterNoting = (entries: number): number => Math.max(30_000, entries * 500);
const betweenQuickLooks = 600;

export const requests: Source<RequestDigest> = {
  name: 'requests',
  title: 'the audit log',
  onlyExplains: true,
  open(api, notes, scope) {
    const { session } = scope;
    const reason = whyNoQuotes(scope) ?? whyNoAuditLog(session);
    if (session && reason === undefined) return auditReader(api, notes, scope, session);
    const error = new Error(reason);
    return {
      follow: () => Promise.resolve().then(() => notes.unreadable(error)),
      catchUp: () => Promise.reject(error),
    };
  },
};

function whyNoAuditLog(session: Session | undefined): string | undefined {
  if (session?.ownership !== 'made') return 'only a cluster that kindguard creates has it';
  return session.auditLog ? session.auditLog.leftOut : 'an earlier release of kindguard created this cluster';
}

function auditReader(api: Api, notes: Notes<RequestDigest>, scope: Scope, session: Session): Reader {
  const digester = new Digester();
  const controlPlanes = session.nodes.filter(({ role }) => role === 'control-plane');
  const logs = controlPlanes.map(({ name }) => ({ node: name, position: startOfLog, readAt: session.startedAt }));
  const inTurn = pLimit(1);
  let { readyAt } = session;
  let wasFull = false;
  let recountAt = 0;

  async function digest(world: World, sent: Request[]): Promise<void> {
    let { filter } = scope;
    // A refusal can quote a Secret's value. While those are not known, only its code is kept.
    if (sent.some(isRefusal))
      await withDeadline(world, 10_000, ({ signal }) => scope.learnSecrets(signal)).catch(() => (filter = () => ''));
    digester.add(sent, filter);
  }

  /** Reads every log to its end. One that cannot be read does not hold up the others, and is thrown afterwards. */
  async function read(signal: AbortSignal): Promise<void> {
    // Until the start is over there is nothing of the job's to read, and no CPU to spare.
    readyAt ??= openSession(session.folder).readyAt;
    if (readyAt === undefined) return;
    const world = { env: scope.env, log: silentLog, signal };
    const failures: unknown[] = [];
    for (let unfinished = logs; unfinished.length > 0;) {
      const portions = await Promise.all(
        unfinished.map(async (log) => {
          try {
            const portion = await readAuditLog(world, log.node, auditFolder(session), log.position);
            if (portion.isAfterLoss) notes.gap(log.readAt, `the log of ${log.node} grew faster than it was read`);
            Object.assign(log, { position: portion.next, readAt: Date.now() });
            return portion;
          } catch (error) {
            return void failures.push(error);
          }
        }),
      );
      const lines = portions.flatMap((portion) => portion?.lines ?? []);
      await digest(world, requestsOfTheJob(lines, readyAt));
      unfinished = unfinished.filter((_, index) => portions[index]?.hasMore);
    }
    if (digester.isFull && !wasFull) notes.gap(Date.now(), 'there are more different requests than its digest holds');
    wasFull = digester.isFull;
    if (failures.length > 0) throw failures[0];
  }

  /** Returns whether more looks are needed to tell if an object is being rewritten. */
  async function look(signal: AbortSignal): Promise<boolean> {
    const { rewritings } = digester;
    const unsure = await Promise.all(
      rewritings.due(Date.now()).map(async (target) => {
        const version = await versionOf(api, target, signal);
        return version !== undefined && rewritings.looked(target, version);
      }),
    );
    return unsure.includes(true);
  }

  const update = (signal: AbortSignal, which: 'news' | 'all') =>
    inTurn(async () => {
      let isUnsure: boolean;
      try {
        await read(signal);
      } finally {
        isUnsure = await look(signal);
        const changes = digester.take(which);
        for (const [key, digest] of changes) notes.seen(key, digest);
        if (which === 'all') recountAt = Date.now() + pauseAfterNoting(changes.length);
      }
      return isUnsure;
    });

  let isFollowing = false;
  return {
    async catchUp(signal) {
      // One read of the cluster has no earlier looks to compare with, so it takes them all now.
      let looksLeft = isFollowing ? 0 : rewritingLimits.changes;
      while ((await update(signal, 'all')) && looksLeft-- > 0) await sleep(betweenQuickLooks, undefined, { signal });
    },
    async follow(signal) {
      isFollowing = true;
      while (!signal.aborted) {
        await update(signal, Date.now() >= recountAt ? 'all' : 'news').then(
          () => notes.readable(),
          (error: unknown) => notes.unreadable(error),
        );
        await sleep(readEvery, undefined, { signal }).catch(() => undefined);
      }
    },
  };
}

/** Undefined if the object has gone or cannot be read: then nothing is said about it. */
async function versionOf(api: Api, target: RequestTarget, signal: AbortSignal): Promise<Version | undefined> {
  const { group, version = '', namespace, resource, name = '' } = target;
  const parts = [group ? ['apis', group] : 'api', version, namespace ? ['namespaces', namespace] : [], resource, name];
  const path = `/${parts.flat().map(encodeURIComponent).join('/')}`;
  const options = { signal, headers: metadataOnlyChanges, within: 2000 };
  return (await api.get<{ metadata?: Version }>(path, options).catch(() => undefined))?.metadata;
}
