import { openAuditLog } from '../../kind/audit-log.ts';
import { auditFolder } from '../../kind/audit.ts';
import { registryNamespace } from '../../registry/layout.ts';
import { openSession, type Session } from '../../session/session.ts';
import { pollingReader, refusingReader, whyNoQuotes, type Notes, type Scope, type Source } from '../source.ts';
import {
  isControlPlane,
  isDryRun,
  isWrite,
  parseRequest,
  type Request,
  type RequestsOfOne,
  type Sent,
} from './audit-event.ts';

/** So much is lost of a cluster that the job deletes. */
const readEvery = 3000;

/** The requests of the job and of its pods, from the API server's audit log. */
export const requests: Source<RequestsOfOne> = {
  name: 'requests',
  onlyFor: 'causes',
  open(_, notes, scope) {
    const { session } = scope;
    const reason = whyNoQuotes(scope) ?? session?.auditLog?.leftOut;
    return session?.auditLog && reason === undefined
      ? pollingReader(notes, readEvery, auditReader(notes, scope, session))
      : refusingReader(notes, reason ?? 'only a cluster that kindguard creates has it');
  },
};

/** By requester, with repeated reads as one. What came before `since` is the cluster's own start. */
export function requestsOfTheJob(lines: string[], since: number): RequestsOfOne[] {
  const sent = lines
    .flatMap((line) => parseRequest(line) ?? [])
    .filter((request) => request.at >= since && !isBesideTheJob(request))
    // What a dry run's refusal quotes is in no object, so no filter knows it.
    .map((request) => (isDryRun(request) ? { ...request, failure: undefined } : request))
    // The lines may be of several control planes.
    .sort((a, b) => a.at - b.at);
  const byRequester = new Map<string, RequestsOfOne & { latest: Map<string, Request> }>();
  for (const { by, ...request } of sent) {
    const key = JSON.stringify(by);
    const own = byRequester.get(key) ?? { by, requests: [], latest: new Map<string, Request>() };
    byRequester.set(key, own);
    const { verb, group, resource, subresource, namespace, name, query, code } = request;
    const question = [verb, group, resource, subresource, namespace, name, query].join(' ');
    const isRepeatable = verb === 'get' || verb === 'list' || resource === 'leases';
    // What a test reads after its own write waits for something else.
    if (!isRepeatable && !by.podUid) own.latest.clear();
    const earlier = isRepeatable && !request.inEtcd ? own.latest.get(question) : undefined;
    if (earlier?.code === code) Object.assign(earlier, { count: (earlier.count ?? 1) + 1, lastAt: request.at });
    else own.requests.push(request);
    if (isRepeatable && earlier?.code !== code) own.latest.set(question, request);
  }
  return [...byRequester.values()].map(({ by, requests }) => ({ by, requests }));
}

/** It says nothing about the job: it is kindguard's own, a pod's dry run, or the cluster's housekeeping. */
const isBesideTheJob = (request: Sent): boolean =>
  ['kindguard', 'kubeadm'].includes(request.by.program) ||
  request.namespace === registryNamespace ||
  (isDryRun(request) && request.by.podUid !== undefined) ||
  /^system:(anonymous$|apiserver$|node:|bootstrap:)/.test(request.by.user) ||
  // What its writes change is in the objects.
  (isControlPlane(request.by) &&
    (!isWrite(request) || (request.code < 400 && request.verb !== 'delete' && !request.mutatedBy && !request.inEtcd)));

/** In the answer under `failurePolicy: Fail`, and in an annotation under `Ignore`. */
const tellsOfFailedCall = (line: string): boolean => /failed calling webhook|"failed-open\./.test(line);

/** Reads every log to its end. One that cannot be read does not hold up the others, and is thrown afterwards. */
function auditReader(notes: Notes<RequestsOfOne>, scope: Scope, session: Session) {
  const controlPlanes = session.nodes.filter(({ role }) => role === 'control-plane');
  const logs = controlPlanes.map(({ name: node }) => ({
    node,
    read: openAuditLog(scope.env, node, auditFolder(session)),
    readAt: session.startedAt,
  }));
  let { readyAt } = session;

  async function portionOf(log: (typeof logs)[number], signal: AbortSignal) {
    const portion = await log.read(signal);
    if (portion.isAfterLoss) notes.gap(log.readAt, `the log of ${log.node} grew faster than it was read`);
    log.readAt = Date.now();
    return { ...portion, log };
  }

  return async (signal: AbortSignal): Promise<void> => {
    // Until the start is over there is nothing of the job's to read.
    readyAt ??= openSession(session.folder).readyAt;
    if (readyAt === undefined) return;
    const failures: unknown[] = [];
    for (let unfinished = logs; unfinished.length > 0;) {
      const reads = unfinished.map((log) =>
        portionOf(log, signal).catch((error: unknown) => void failures.push(error)),
      );
      const portions = (await Promise.all(reads)).filter((each) => each !== undefined);
      const lines = portions.flatMap(({ lines }) => lines);
      if (lines.some(tellsOfFailedCall)) scope.hints.emit('failed-call');
      const sent = requestsOfTheJob(lines, readyAt);
      const failed = sent.flatMap(({ requests }) => requests.flatMap(({ failure }) => failure ?? []));
      // A refusal can quote a Secret's value. While those are not known, only its code is kept.
      if (failed.length > 0)
        await scope.readSecrets(AbortSignal.any([signal, AbortSignal.timeout(10_000)])).catch(() => {
          for (const failure of failed) failure.message = undefined;
        });
      for (const each of sent) notes.added(each.by.user, each);
      unfinished = portions.flatMap(({ hasMore, log }) => (hasMore ? log : []));
    }
    if (failures.length > 0) throw failures[0];
  };
}
