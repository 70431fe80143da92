import { stemOf } from '../../base/subject.ts';
import { shortened } from '../../base/text.ts';
import { perRecording } from '../../recording/recording.ts';
import type { Requester, RequestTarget, Sent } from '../../recording/sources/audit-event.ts';
import { recur, type Recurrence } from '../spans.ts';
import { requestsOf, resourceOf } from './requests.ts';
import { isAbsence, isRefusal } from './routine.ts';

/** Requests of one requester that failed alike, for a reason that is not routine. */
export interface Refusal extends RequestTarget, Recurrence {
  by: Requester;
  verb: string;
  code: number;
  /** RBAC refused it, and not admission or validation. */
  isUnauthorised: boolean;
  /** The server's latest words. */
  message: string;
  /** When the same request went through, if it has since the last refusal. */
  succeededAt?: number;
  /** When the same request began to be refused for another reason, if it has. */
  changedAt?: number;
  /** It stands for requests for several names, so that any of them may settle it. */
  names: 'one' | 'generated' | 'any';
}

/** Beyond this many for one user, verb and resource in a namespace, the rest are folded into one. */
const mostAlike = 50;

/** Folds failed requests, and notes when the same request goes through. */
export const refusalsOf = perRecording((recording): Refusal[] => {
  /** By sender, verb and resource; then by pod, name and cause. */
  const folded = new Map<string, Map<string, Refusal>>();
  const served = new Set<string>();
  for (const request of requestsOf(recording)) {
    const { code, failure, name, by, verb } = request;
    const kind = `${resourceOf(request)}/${request.version}`;
    if (code < 400) served.add(kind);
    // The log has only the code of what an aggregated API answers.
    const isAbsentThere =
      code === 404 && !failure?.message && !failure?.reason && name !== undefined && served.has(kind);
    const isRefused = isRefusal(request) && !isAbsentThere;
    if (folded.size > 0) settle(folded, request, isRefused);
    if (!isRefused) continue;
    const group = groupOf(by.user || strangerOf(request), verb, request);
    folded.set(group, withRefusal(folded.get(group) ?? new Map<string, Refusal>(), request));
  }
  return [...folded.values()].flatMap((alike) => [...alike.values()]);
});

function withRefusal(alike: Map<string, Refusal>, request: Sent): Map<string, Refusal> {
  const { at, by, verb, group, version, resource, subresource, namespace, name, code, decision, failure } = request;
  const message = shortened(failure?.message || wordsFor(code), 1000);
  const exact = [by.podUid, by.program, stemOf(name ?? ''), code, causeOf(message, name)].join(' ');
  const likeness = alike.has(exact) || alike.size < mostAlike ? exact : 'the rest';
  const earlier = alike.get(likeness);
  for (const refusal of alike.values()) if (refusal.name === name && refusal.lastAt < at) refusal.changedAt ??= at;
  const target = { group, version, resource, subresource, namespace, name };
  const isUnauthorised = decision === 'forbid';
  const refusal = { ...target, ...recur(earlier, request), by, verb, code, isUnauthorised, message };
  const names = likeness !== exact ? 'any' : earlier && earlier.name !== name ? 'generated' : (earlier?.names ?? 'one');
  return alike.set(likeness, { ...refusal, names });
}

function settle(folded: Map<string, Map<string, Refusal>>, request: Sent, isRefused: boolean): void {
  const { at, lastAt = at, by, verb, query } = request;
  const verbs = [verb];
  // Such a watch takes the place of a list.
  if (query?.includes('sendInitialEvents=true')) verbs.push('list');
  if (verb === 'update' || verb === 'patch') verbs.push('create');
  for (const sender of [by.user, strangerOf(request)])
    for (const each of verbs.flatMap((verb) => [...(folded.get(groupOf(sender, verb, request))?.values() ?? [])]))
      if (lastAt >= each.lastAt && isAbout(each, request) && overcomes(request, isRefused, each))
        each.succeededAt ??= Math.max(at, each.lastAt);
}

/** Whether the request got past what stopped the earlier one. */
function overcomes(request: Sent, isRefused: boolean, earlier: Refusal): boolean {
  const { code, verb, decision } = request;
  // To create, and to update what is there already, is one way to apply.
  if (earlier.verb === 'create' && verb !== 'create') return earlier.code === 409 && code < 400;
  if (earlier.isUnauthorised || earlier.code === 401) return decision === 'allow';
  return code < 400 || (!isRefused && isAbsence(request));
}

function isAbout(refusal: Refusal, { name }: Sent): boolean {
  if (refusal.names === 'generated') return stemOf(refusal.name ?? '') === stemOf(name ?? '');
  // A create is authorised before its body, which has the name, is read. The log never names one with a generateName.
  const isNameless = refusal.name === undefined && (refusal.verb !== 'create' || !generatedNameIn(refusal.message));
  return refusal.names === 'any' || isNameless || refusal.name === name;
}

const groupOf = (sender: string, verb: string, { group, resource, subresource, namespace }: Sent): string =>
  [sender, verb, group, resource, subresource, namespace].join(' ');

/** Stands in for the user of a request that was not authenticated. */
const strangerOf = ({ by }: Sent): string => `${by.program}@${by.address ?? ''}`;

/** The message without names and figures. Those of the ReplicaSet in a pod's generated name stay. */
function causeOf(message: string, name: string | undefined): string {
  const generated = name ? undefined : generatedNameIn(message);
  const rest = message.replaceAll(name ?? generated ?? '', '').replaceAll(/"[bcdfghjklmnpqrstvwxz24-9]{5}"/g, '""');
  return `${generated ?? ''} ${stemOf(rest).replaceAll(/\d+/g, '#')}`;
}

/** The prefix, from a message such as `pods "web-5d8f7-x7k2p" is forbidden` or `Pod "web-5d8f7-" is invalid`. */
const generatedNameIn = (message: string): string | undefined =>
  /^[\w.-]+ "([^"]+?)(?:[bcdfghjklmnpqrstvwxz24-9]{5})?" is (?:forbidden|invalid)/.exec(message)?.[1];

/** The log has no words for an answer that was not a Status of the API server's own. */
function wordsFor(code: number): string {
  if (code === 404) return 'the server could not find the requested resource';
  return code === 503 ? 'the server is currently unable to handle the request' : `the server answered with ${code}`;
}
