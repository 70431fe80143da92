import type { Cause } from '../base/cause.ts';
import type { Evidence } from '../base/finding.ts';
import { eventEvidence, type SeenEvent } from '../history/events.ts';
import { logEvidence } from '../history/logs/logs.ts';
import type { LogLine } from '../history/logs/run-log.ts';
import { episodesOf, type Episode, type Ref, type Tracked } from '../history/objects.ts';
import type { Span } from '../history/spans.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { LinkType } from './link-types.ts';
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
  /** The reason of the condition that reports it. A test may name that. */
  conditionReason?: string;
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

export const linksTo = (type: LinkType, targets: (Ref | { ref: Ref } | undefined)[], withOwned?: boolean): Link[] =>
  targets.flatMap((to) => (to ? { type, to: 'ref' in to ? to.ref : to, withOwned } : []));

export const wordsOf = ({ message, clues = [] }: Problem): string =>
  [message, ...clues.map(({ text }) => text)].join('\n');

/** An object or its status is missing, so what should have made it may be why. */
export const isLack = ({ reason }: Problem): boolean =>
  ['missing-object', 'missing-service', 'not-reconciled'].includes(reason);

export const statusEvidence = (text: string, at?: number): Evidence => ({ source: 'status', at, text });

/** `seen` is what the status shows. */
type Told = Omit<Implied, 'object' | 'evidence'> & { seen: string[] };

/** One problem for each run of an object's versions that have a fault. */
export const problemsIn = <Version extends KubeObject, Fault>(
  objects: Tracked<Version>[],
  faultIn: (version: Version) => Fault | undefined | false,
  tell: (episode: Episode<Version, Fault>) => Told,
): Problem[] =>
  objects
    .flatMap((object) => episodesOf(object, faultIn))
    .map((episode) => {
      const { object, since, until } = episode;
      const { seen, ...told } = tell(episode);
      return { object: object.ref, since, until, evidence: seen.map((text) => statusEvidence(text, since)), ...told };
    });

/** Of those Events and log lines that there are. */
export const evidenceOf = (...all: (SeenEvent | LogLine | undefined)[]): Evidence[] =>
  all.flatMap((each) => (!each ? [] : 'reason' in each ? eventEvidence(each) : logEvidence(each)));

/** The part that every problem has. A span may be anything with a start and an end. */
export const problemAbout = (object: Ref, { since, until }: Span, reason: Reason) => ({ object, since, until, reason });
