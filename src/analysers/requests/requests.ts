import { partsOf } from '../../base/subject.ts';
import { times } from '../../base/text.ts';
import { distinct } from '../../history/pods.ts';
import { refusalsOf, type Refusal } from '../../history/requests/refusals.ts';
import { isKubernetes, kindOf, resourceOf, senderOf, targetOf } from '../../history/requests/requests.ts';
import { during, overdueAt } from '../../history/spans.ts';
import { indexed, perRecording, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { isLack, type Link, type Problem } from '../problem.ts';
import { traitsOf } from '../reasons.ts';
import { rewritingProblems } from './rewritings.ts';

/** Requests that were refused, and objects that are rewritten without end. */
export const requests: Analyser = {
  name: 'the audit log',
  problems: (recording) => [...refusalProblems(recording).map(({ cause }) => cause), ...rewritingProblems(recording)],
  links: refusalLinks,
};

const refusalProblems = perRecording((recording) =>
  refusalsOf(recording).flatMap((refusal) => {
    const cause = problemOf(recording, refusal);
    if (!cause) return [];
    return { since: cause.since, until: cause.until, cause, refusal, sender: senderOf(recording, refusal) };
  }),
);

function problemOf(recording: Recording, refusal: Refusal): Problem | undefined {
  const { by, verb, code, count, firstAt, lastAt, lastGap, succeededAt, changedAt, isUnauthorised } = refusal;
  const text = refusal.message;
  const recurs = count >= 3 && lastAt - firstAt >= 5000;
  const reason = isUnauthorised ? 'forbidden' : code >= 500 ? 'request-failed' : 'request-refused';
  const said = `${by.user}${by.program && ` (${by.program})`} got ${code}${count > 1 ? ` ${times(count)}` : ''}: ${text}`;
  const common = {
    since: firstAt,
    until: Math.min(succeededAt ?? Infinity, recurs ? overdueAt(lastAt, lastGap) : lastAt),
    lastAt,
    evidence: [{ source: 'audit' as const, at: lastAt, text: said }],
    clues: [{ text }],
  };
  const isMended = succeededAt !== undefined;
  const workload = senderOf(recording, refusal);
  if (workload) {
    // Many controllers create first, and update what turns out to exist.
    const isRoutine = code === 409 || (isMended && !recurs);
    const lasting = isMended ? ':until-mended' : refusal.resource === 'leases' ? ':lease' : '';
    const sort = isRoutine ? ':routine' : recurs ? lasting : ':once';
    const verbs = /^(list|watch)$/.test(verb) ? '"list" and "watch"' : `"${verb}"`;
    return {
      ...common,
      object: workload,
      reason: `${reason}${sort}`,
      message: isUnauthorised ? forbidden(refusal) : `has been refused ${times(count)} to ${action(refusal)}: ${text}`,
      remedy: isUnauthorised
        ? `grant ${verbs} on ${qualified(refusal)} to ${accountOf(refusal)} in a ${refusal.namespace ? 'Role' : 'ClusterRole'}.`
        : undefined,
    };
  }
  // What Kubernetes' own controllers are refused shows in the Events and conditions of what they work for.
  if (code === 409 || isKubernetes(by)) return undefined;
  const isServersFault = code >= 500 && !isMended;
  return {
    ...common,
    object: targetOf(recording, refusal, lastAt),
    reason: isServersFault ? 'request-failed:of-job' : `${reason}:${isMended ? 'routine' : 'once'}`,
    message: `${code === 504 ? 'got no answer from' : 'was refused by'} the API server when ${by.program || by.user} tried to ${verb} it${count > 1 ? ` (${times(count)})` : ''}: ${text.replace(/^Internal error occurred: /, '')}`,
    until: isServersFault ? (changedAt ?? Infinity) : common.until,
  };
}

const bySender = indexed(refusalProblems, ({ sender }) => [sender?.uid]);
const byTarget = indexed(refusalProblems, ({ refusal, sender, cause }, recording) => {
  const { namespace, resource, verb, name } = refusal;
  if (!sender || traitsOf(cause).impact === 'doubtful') return [];
  // A controller that cannot win its election makes nothing.
  if (resource === 'leases') return [namespace, resource];
  return /create|patch/.test(verb) ? [namespace, kindOf(recording, refusal).toLowerCase(), name] : [];
});

/** The refusals of its own workload or its controller that a problem's words repeat, and those that withhold what it lacks. */
function refusalLinks(recording: Recording, problem: Problem): Link[] {
  if (/^(forbidden|request-|no-endpoints)/.test(problem.reason)) return [];
  const senders = [problem.object, ...(problem.links ?? []).flatMap((link) => ('to' in link ? link.to : []))];
  const texts = (problem.clues ?? []).map(({ text }) => text.replaceAll('\\"', '"').toLowerCase());
  const quoted = distinct(senders).flatMap(({ uid }) =>
    during(bySender(recording, uid), problem, 5000).filter(({ refusal }) => isQuotedBy(recording, refusal, texts)),
  );
  const { namespace, kind, name } = partsOf(problem.object.subject);
  const targets = isLack(problem) ? [['leases'], [kind, name], [kind, undefined]] : [];
  return [
    ...quoted.map(({ cause }): Link => ({ type: 'quotes', cause })),
    ...targets
      .flatMap((key) => byTarget(recording, namespace, ...key))
      .map(({ cause }): Link => ({ type: 'makes', cause })),
  ];
}

function isQuotedBy(recording: Recording, refusal: Refusal, texts: string[]): boolean {
  const { resource, code, message, isUnauthorised } = refusal;
  const namesKind = new RegExp(`\\b(${RegExp.escape(resource)}|${RegExp.escape(kindOf(recording, refusal))})\\b`, 'i');
  return texts.some((words) => {
    // A cache that cannot list never syncs, and a lease that cannot be read is never won.
    const follows = /cache.* sync|sync.* cache/.test(words) || (resource === 'leases' && /\blease|leader/.test(words));
    const isAlluded = code === 403 && /forbidden|\b403\b/.test(words) && namesKind.test(words);
    return (isUnauthorised && follows) || isAlluded || words.includes(message.toLowerCase().slice(0, 80));
  });
}

const qualified = (refusal: Refusal): string =>
  `${resourceOf(refusal)}${refusal.subresource ? `/${refusal.subresource}` : ''}`;

const action = (refusal: Refusal): string =>
  `${refusal.verb} ${qualified(refusal)}${refusal.name ? ` "${refusal.name}"` : ''}`;

const accountOf = ({ by }: Refusal): string =>
  by.user.replace(/^system:serviceaccount:([^:]+):/, 'the service account $1/');

function forbidden(refusal: Refusal): string {
  const scope = refusal.namespace ? `in the namespace ${refusal.namespace}` : 'at the cluster scope';
  // The server adds why where a binding names a role that is not there.
  const detail = /: RBAC: (.*)/.exec(refusal.message)?.[1];
  return `is forbidden to ${action(refusal)} ${scope}: RBAC has refused ${accountOf(refusal)} ${times(refusal.count)}${detail ? ` (${detail})` : ''}`;
}
