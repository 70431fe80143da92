import { shortened } from '../../base/text.ts';
import { fixedPhrase, isQuotingController } from '../../kube/flux-phrases.ts';
import type { Request } from './audit-event.ts';
import { recur } from './recurrence.ts';
import type { Refusal } from './request-digest.ts';
import { isAbsence, isRefusal } from './routine.ts';

export const refusalLimits = {
  /** Beyond this many for one user, verb and resource in a namespace, the rest are folded into one. */
  alike: 50,
  all: 4000,
  message: 1000,
};

/** Gives what may be kept of a refusal's text. */
export type Filter = (text: string) => string;

interface Folded {
  key: string;
  refusal: Refusal;
  /** It stands for requests for several names, so that any of them may settle it. */
  names: 'one' | 'generated' | 'any';
}

/** Folds failed requests, and notes when the same request goes through. */
export class Refusals {
  /** Some had no room. */
  isFull = false;
  readonly #changed: (key: string, refusal: Refusal, isNews: boolean) => void;
  /** By sender, verb and resource; then by pod, name and cause. */
  readonly #folded = new Map<string, Map<string, Folded>>();
  readonly #served = new Set<string>();
  #count = 0;

  constructor(changed: (key: string, refusal: Refusal, isNews: boolean) => void) {
    this.#changed = changed;
  }

  add(request: Request, filter: Filter): void {
    const { code, target, status } = request;
    const kind = `${target.group}/${target.version ?? ''}/${target.resource}`;
    if (code < 400 && this.#served.size < refusalLimits.all) this.#served.add(kind);
    // The log has only the code of what an aggregated API answers.
    const isAbsentThere = code === 404 && !status.message && target.name !== undefined && this.#served.has(kind);
    const isRefused = isRefusal(request) && !isAbsentThere;
    this.#settle(request, isRefused);
    if (isRefused) this.#refuse(request, filter);
  }

  #refuse(request: Request, filter: Filter): void {
    const { at, by, verb, target, code, decision, status } = request;
    const group = groupOf(by.user || strangerOf(request), verb, request);
    const alike = this.#folded.get(group) ?? new Map<string, Folded>();
    const mayQuoteValues = decision !== 'forbid' && isQuotingController(`${by.program} ${by.user}`);
    const said = mayQuoteValues ? fixedPhrase(status.message) : status.message;
    const message = shortened(filter(said ?? '') || wordsFor(code), refusalLimits.message);
    const exact = [by.podUid, by.program, stemOf(target.name ?? ''), code, causeOf(message, target.name)].join(' ');
    const likeness = alike.has(exact) || alike.size < refusalLimits.alike ? exact : 'the rest';
    const earlier = alike.get(likeness);
    if (!earlier && this.#count >= refusalLimits.all) return void (this.isFull = true);

    const { succeededAt, name } = earlier?.refusal ?? (target as Partial<Refusal>);
    const refusal: Refusal = {
      type: 'refusal',
      ...target,
      ...recur(earlier?.refusal, at),
      by,
      verb,
      code,
      isUnauthorised: decision === 'forbid',
      message,
      generateName: verb === 'create' && !target.name ? generatedNameIn(message) : undefined,
      // Lines of several control planes may come out of order.
      succeededAt: succeededAt !== undefined && succeededAt > at ? succeededAt : undefined,
    };
    const names = likeness !== exact ? 'any' : name !== target.name ? 'generated' : (earlier?.names ?? 'one');
    const key = earlier?.key ?? `refusal/${++this.#count}`;
    this.#folded.set(group, alike.set(likeness, { key, refusal, names }));
    this.#changed(key, refusal, !earlier || succeededAt !== refusal.succeededAt);
  }

  #settle(request: Request, isRefused: boolean): void {
    const { at, by, verb, query } = request;
    const verbs = [verb];
    // Such a watch takes the place of a list.
    if (query.includes('sendInitialEvents=true')) verbs.push('list');
    if (verb === 'update' || verb === 'patch') verbs.push('create');
    for (const sender of [by.user, strangerOf(request)]) {
      for (const each of verbs) {
        for (const folded of this.#folded.get(groupOf(sender, each, request))?.values() ?? []) {
          const { refusal } = folded;
          if (refusal.succeededAt !== undefined || at < refusal.lastAt || !isAbout(folded, request)) continue;
          if (!overcomes(request, isRefused, refusal)) continue;
          folded.refusal = { ...refusal, succeededAt: at };
          this.#changed(folded.key, folded.refusal, true);
        }
      }
    }
  }
}

/** Whether the request got past what stopped the earlier one. */
function overcomes(request: Request, isRefused: boolean, earlier: Refusal): boolean {
  const { code, verb, decision } = request;
  // To create, and to update what is there already, is one way to apply.
  if (earlier.verb === 'create' && verb !== 'create') return earlier.code === 409 && code < 400;
  if (earlier.isUnauthorised || earlier.code === 401) return decision === 'allow';
  return code < 400 || (!isRefused && isAbsence(request));
}

function isAbout({ names, refusal }: Folded, { target }: Request): boolean {
  if (names === 'generated') return stemOf(refusal.name ?? '') === stemOf(target.name ?? '');
  // A create is authorised before its body, which has the name, is read.
  const isNameless = refusal.name === undefined && refusal.generateName === undefined;
  return names === 'any' || isNameless || refusal.name === target.name;
}

const groupOf = (sender: string, verb: string, { target }: Request): string =>
  [sender, verb, target.group, target.resource, target.subresource, target.namespace].join(' ');

/** Stands in for the user of a request that was not authenticated. */
const strangerOf = ({ by }: Request): string => `${by.program}@${by.address ?? ''}`;

// What generateName appends: five characters with no vowel, and no 0, 1 or 3.
const randomSuffix = /-[bcdfghjklmnpqrstvwxz24-9]{5}\b(?![-.]\w)/g;

/** Without what differs from one generated name to the next: a random suffix, a hash, a time or a count. */
const stemOf = (text: string): string => text.replaceAll(randomSuffix, '-').replaceAll(/\b[\da-f]{8,}\b|\d{3,}/g, '#');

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
