import type { Cause } from '../base/cause.ts';
import type { Evidence } from '../base/finding.ts';
import type { Ref } from '../history/objects.ts';
import type { Span } from '../history/spans.ts';
import type { Reason } from './reasons.ts';

/** Plain data. An analyser reports all that it sees, and `causes/` decides what counts, by the table of reasons. */
export interface Problem extends Span, Pick<Cause, 'remedy' | 'field'> {
  object: Ref;
  reason: Reason;
  /** Reads on from "it", such as `cannot be scheduled: …`. */
  message: string;
  /** The same in fewer words, for when it is a victim. */
  brief?: string;
  evidence: Evidence[];
  /** When its fault first showed, where that is after the start that it held up. */
  shownAt?: number;
  /** When what recurs last happened. */
  lastAt?: number;
  /** It is over only because its pods were replaced, as when a rollout is undone. */
  wasGivenUp?: boolean;
  links?: Link[];
  /** Text and hosts in which other analysers look for their own objects. */
  clues?: Clue[];
}

export interface Clue {
  text: string;
  hosts?: string[];
  /** Its hosts are known to be Services, as a webhook's is. */
  isCertain?: boolean;
  /** Of objects, as `[namespace/]name`. */
  names?: string[];
}

/** A problem only while another depends on it, as a missing Secret is. Without a span, it has that one's. */
export type Implied = Omit<Problem, keyof Span> & Partial<Span>;

/** What a problem depends on. */
export type Link = { type: LinkType } & (
  | { /** Any problem of this object. */ to: Ref; /** Or of what it owns or has installed. */ withOwned?: boolean }
  | { cause: Problem }
  | { implies: Implied }
);

/** Each sentence says why the link was drawn. A link with a `doubt` counts only for a problem that no surer one explains. */
export const linkTypes = {
  owns: { sentence: 'It owns that object, or has installed it.' },
  node: { sentence: 'It needs that node.' },
  mounts: { sentence: 'It mounts that claim.' },
  selects: { sentence: 'It selects the pods of that workload.' },
  calls: { sentence: 'It calls that, as its log or its spec shows.' },
  controller: { sentence: 'That workload is its controller.' },
  needs: { sentence: 'Its own message names what it lacks.' },
  about: { sentence: 'Its message is about that object.' },
  quotes: { sentence: 'Its own message repeats that refusal.' },
  request: { sentence: 'That request was refused while it ran.' },
  deletion: { sentence: 'Its deletion waits for that object.' },
  waited: { sentence: 'It was waiting for that object when it gave up.' },
  'own-request': { sentence: 'The API server refused its own request.' },
  timing: { sentence: 'That happened to the object that it was looking at.', doubt: 1 },
  meanwhile: { sentence: 'Nothing else explains it, and that happened to its controller while it ran.', doubt: 2 },
  hinders: { sentence: 'Nothing else explains it, and that may be why its controller did nothing.', doubt: 2 },
  network: { sentence: 'Nothing else explains it, and that part of the network was down.', doubt: 2 },
  runner: { sentence: 'Nothing else explains it, and it shows what the runner lacked meanwhile.', doubt: 2 },
  suspects: { sentence: 'Nothing else explains it, and it depends on that object.', doubt: 2 },
  makes: { sentence: 'Nothing else explains it, and that should probably have made it.', doubt: 2 },
  applied: { sentence: 'Nothing else explains it, and that was applied before it.', doubt: 2 },
  installed: { sentence: 'Nothing else explains it, and the job had installed that.', doubt: 2 },
  asserted: { sentence: 'It was looking at that object, which had no problem.', doubt: 3 },
} satisfies Record<string, { sentence: string; doubt?: number }>;

export type LinkType = keyof typeof linkTypes;

export const linksTo = (type: LinkType, targets: (Ref | { ref: Ref } | undefined)[], withOwned?: boolean): Link[] =>
  targets.flatMap((to) => (to ? { type, to: 'ref' in to ? to.ref : to, withOwned } : []));

export const wordsOf = ({ message, clues = [] }: Problem): string =>
  [message, ...clues.map(({ text }) => text)].join('\n');

/** An object or its status is missing, so what should have made it may be why. */
export const isLack = ({ reason }: Problem): boolean =>
  ['missing-object', 'missing-service', 'not-reconciled'].includes(reason);
