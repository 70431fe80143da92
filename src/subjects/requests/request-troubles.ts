import { listed, times } from '../../base/text.ts';
import { formatDuration } from '../../base/time.ts';
import type { Recording } from '../../recording/recording.ts';
import { overdueAt, partsOf, shortSubject, type Trouble } from '../trouble.ts';
import { seenPods } from '../workloads/workload-index.ts';
import type { Refusal, Requester, Rewriting } from './request-digest.ts';
import { requestDigests, targetSubject } from './request-index.ts';

export const requestTroubles = (recording: Recording): Trouble[] =>
  requestDigests(recording).flatMap((digest) => {
    if (digest.type === 'interest') return [];
    return digest.type === 'rewriting'
      ? rewritingTrouble(recording, digest)
      : (refusalTrouble(recording, digest) ?? []);
  });

const workloadOf = (recording: Recording, { podUid = '' }: Requester): string | undefined =>
  seenPods(recording).get(podUid)?.workload;

const isKubernetes = ({ user }: Requester): boolean =>
  /^system:(serviceaccount:kube-system:|kube-|node:|apiserver)/.test(user);

function refusalTrouble(recording: Recording, refusal: Refusal): Trouble | undefined {
  const { by, code, count, firstAt, lastAt, lastGap, succeededAt, message: text } = refusal;
  const workload = workloadOf(recording, by);
  const recurs = count >= 3 && lastAt - firstAt >= 5000;
  const isFailure = code >= 500;
  const common = {
    reason: refusal.isUnauthorised ? 'forbidden' : isFailure ? 'request-failed' : 'request-refused',
    since: firstAt,
    evidence: [
      {
        source: 'audit' as const,
        at: lastAt,
        text: `${by.user}${by.program && ` (${by.program})`} got ${code}${count > 1 ? ` ${times(count)}` : ''}: ${text}`,
      },
    ],
    clues: [{ text }],
    lastAt,
  };
  const until = Math.min(succeededAt ?? Infinity, recurs ? overdueAt(lastAt, lastGap) : lastAt);

  if (workload) {
    // Many controllers create first, and update what turns out to exist.
    const isRoutine = code === 409;
    return {
      ...common,
      subject: workload,
      message: refusal.isUnauthorised
        ? forbidden(refusal)
        : `has been refused ${times(count)} to ${action(refusal)}: ${text}`,
      remedy: refusal.isUnauthorised
        ? `grant ${/^(list|watch)$/.test(refusal.verb) ? '"list" and "watch"' : `"${refusal.verb}"`} on ${qualified(refusal)} to ${accountOf(by)} in a ${refusal.namespace ? 'Role' : 'ClusterRole'}.`
        : undefined,
      until,
      weight: recurs && !isRoutine ? (refusal.resource === 'leases' ? 'blocking' : 'harmless') : 'doubtful',
      isNotable: succeededAt === undefined && !isRoutine,
      mayWithhold: recurs && !isRoutine ? (missing) => wouldHaveMade(recording, refusal, missing) : undefined,
      explains: (other) =>
        !other.reason.match(/^(forbidden|request-|no-endpoints)/) &&
        (isQuotedBy(refusal, other) ||
          (recurs && !isRoutine && Boolean(other.isUnexplained) && !other.reason.endsWith('-probe') === !other.field)),
    };
  }
  // What Kubernetes' own controllers are refused shows in the Events and conditions of what they work for.
  if (code === 409 || isKubernetes(by)) return undefined;
  return {
    ...common,
    subject: targetSubject(recording, refusal),
    message: `was refused to ${by.program || by.user} (${refusal.verb}${count > 1 ? `, ${times(count)}` : ''}): ${text.replace(/^Internal error occurred: /, '')}`,
    // No test expects the server to fail, where many expect it to refuse.
    until: isFailure ? (succeededAt ?? nextAnswerAt(recording, refusal)) : until,
    weight: isFailure ? 'blocking' : 'doubtful',
    isNotable: succeededAt === undefined,
    explains: ({ needsOwned, failedAt }) => Boolean(needsOwned) && failedAt !== undefined && succeededAt === undefined,
  };
}

/** When the same request began to be refused for another reason, if it has. */
function nextAnswerAt(recording: Recording, { by, verb, resource, namespace, name, lastAt }: Refusal): number {
  const later = requestDigests(recording).flatMap((each) =>
    each.type === 'refusal' &&
    each.firstAt > lastAt &&
    each.by.user === by.user &&
    each.verb === verb &&
    each.resource === resource &&
    each.namespace === namespace &&
    each.name === name
      ? each.firstAt
      : [],
  );
  return Math.min(...later);
}

function wouldHaveMade(recording: Recording, refusal: Refusal, missing: string): boolean {
  const { namespace, kind, name } = partsOf(missing);
  if (refusal.namespace !== namespace) return false;
  // A controller that cannot win its election makes nothing.
  if (refusal.resource === 'leases') return true;
  const wanted = partsOf(targetSubject(recording, refusal));
  return /create|patch/.test(refusal.verb) && wanted.kind === kind && ['*', name].includes(wanted.name);
}

function isQuotedBy({ resource, message, isUnauthorised }: Refusal, { clues = [] }: Trouble): boolean {
  const singular = resource.replace(/(ie|e)?s$/, '');
  return clues.some(({ text }) => {
    const words = text.replaceAll('\\"', '"').toLowerCase();
    // A cache that cannot list never syncs, and a lease that cannot be read is never won.
    const follows =
      isUnauthorised &&
      (/cache.* sync|sync.* cache/.test(words) || (resource === 'leases' && /lease|leader/.test(words)));
    return (
      follows ||
      words.includes(message.toLowerCase().slice(0, 80)) ||
      (/forbidden|403/.test(words) && words.includes(singular))
    );
  });
}

const qualified = ({ resource, subresource, group }: Refusal): string =>
  `${resource}${group && `.${group}`}${subresource ? `/${subresource}` : ''}`;

const action = (refusal: Refusal): string =>
  `${refusal.verb} ${qualified(refusal)}${refusal.name ? ` "${refusal.name}"` : ''}`;

const accountOf = ({ user }: Requester): string =>
  user.replace(/^system:serviceaccount:([^:]+):/, 'the service account $1/');

function forbidden(refusal: Refusal): string {
  const scope = refusal.namespace ? `in the namespace ${refusal.namespace}` : 'at the cluster scope';
  // The server adds why where a binding names a role that is not there.
  const detail = /: RBAC: (.*)/.exec(refusal.message)?.[1];
  return `is forbidden to ${action(refusal)} ${scope}: RBAC has refused ${accountOf(refusal.by)} ${times(refusal.count)}${detail ? ` (${detail})` : ''}`;
}

function rewritingTrouble(recording: Recording, rewriting: Rewriting): Trouble {
  const { writers, count, firstAt, lastAt, lastGap, subresource } = rewriting;
  const names = [...new Set(writers.map((each) => shortSubject(workloadOf(recording, each) ?? each.program)))];
  const text = `${times(count)} in ${formatDuration(lastAt - firstAt)}, by ${listed(names)}`;
  const programs = new Set(
    writers.flatMap((each) => workloadOf(recording, each) ?? (isKubernetes(each) ? each.user : [])),
  );
  const isFight = programs.size > 1;
  // A test that keeps changing an object keeps its controller busy too.
  const isDriven = writers.some((each) => !workloadOf(recording, each) && !isKubernetes(each));
  return {
    subject: targetSubject(recording, rewriting),
    reason: 'endless-rewrites',
    message: `${subresource ? `has its ${subresource}` : 'is'} rewritten without end, ${text}${isFight ? ', which undo each other' : ''}`,
    since: firstAt,
    until: overdueAt(lastAt, lastGap),
    // One writer may only be reporting progress.
    weight: isFight || (!isDriven && count / (lastAt - firstAt) > 1 / 1000) ? 'harmless' : 'doubtful',
    evidence: [{ source: 'audit', at: lastAt, text: `written ${text}` }],
  };
}
