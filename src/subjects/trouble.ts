import type { Cause, Mark } from '../base/cause.ts';
import type { Evidence } from '../base/finding.ts';

/** In milliseconds since the epoch. `until` is Infinity for what has not ended. */
export interface Span {
  since: number;
  until: number;
}

/** An object, an interval and evidence. A subject reports all that it sees, and `causes/` decides what counts. */
export interface Trouble extends Span, Pick<Cause, 'subject' | 'reason' | 'remedy' | 'field'> {
  /** Reads on from "it", such as `cannot be scheduled: …`. */
  message: string;
  /** The same in fewer words, for when it is a victim. */
  brief?: string;
  evidence: Evidence[];
  /**
   * `cluster`: of the cluster itself. `blocking`: something would wait for it in vain. `harmless`: it harms nothing that
   * can be seen. `doubtful`: it may be no fault at all, so it is never active by itself.
   */
  weight: 'cluster' | 'blocking' | 'harmless' | 'doubtful';
  /** It is normal for its first 10 s, as a start is. */
  isTransitional?: boolean;
  /** It is listed even once it is over, as a crash is. */
  isNotable?: boolean;
  /** It is of an object that never became ready. */
  wasNeverReady?: boolean;
  /** It is a deletion that is stuck. Anything else ends when its object's deletion begins. */
  isOfDeletion?: boolean;
  /** Its message gives no reason, so that a slight hint from elsewhere is better than none. */
  isUnexplained?: boolean;
  /** Something gave up at this time, as Helm does. What it depended on until then is what failed the job. */
  failedAt?: number;
  /** For how long it may outlast its cause, since it is tried again only now and then. */
  backOff?: number;
  /** When what recurs last happened. That shows better than `backOff` whether it has outlasted a cause. */
  lastAt?: number;
  /** The subjects whose troubles would explain it. */
  needs?: string[];
  /** It also depends on what its object owns. */
  needsOwned?: boolean;
  /** Text and hosts in which other subjects look for their own objects. */
  clues?: Clue[];
  /** An object or its status is missing, which another trouble may withhold. */
  isLack?: boolean;
  /** Whether it may be why that object is missing. It is a guess, so any other link wins over it. */
  mayWithhold?: (missing: string) => boolean;
  /** Narrows what it can be the cause of. Default: if it blocks, whatever needs it but its own subject's other troubles. */
  explains?: (other: Trouble) => boolean;
}

export interface Clue {
  text: string;
  hosts?: string[];
  /** Its hosts are known to be Services, as a webhook's is. */
  isCertain?: boolean;
  /** Of objects, as `[namespace/]name`. */
  names?: string[];
}

/** A trouble only while another depends on it, as a missing Secret is. Without a span, it has that one's. */
export type Implied = Omit<Trouble, keyof Span | 'weight'> & Partial<Span>;

/** An object over its whole life. */
export interface Thing extends Span {
  subject: string;
  owner?: string;
  /** When its deletion began. */
  deletedAt?: number;
  /** It has the label `kindguard/expected`. */
  expected?: boolean;
  /** The subject of the Helm release that it belongs to. */
  release?: string;
  /** The subject of the HelmRelease or Kustomization that installed it. */
  installer?: string;
  /** Which Helm hook it is, such as `pre-install`. */
  hook?: string;
  marks?: Mark[];
}

export const subjectOf = (namespace: string | undefined, kind: string, name: string): string =>
  [namespace, kind.toLowerCase(), name].filter(Boolean).join('/');

export function partsOf(subject: string): { namespace?: string; kind: string; name: string } {
  const [name = '', kind = '', namespace] = subject.split('/').reverse();
  return { namespace, kind, name };
}

/** A namespace is in itself. No namespace means anywhere. */
export function isIn(namespaces: string[], subject: string): boolean {
  const { namespace, kind, name } = partsOf(subject);
  return namespaces.length === 0 || namespaces.includes(namespace ?? (kind === 'namespace' ? name : ''));
}

export const areNeighbours = (a: string, b: string): boolean => partsOf(a).namespace === partsOf(b).namespace;

/** What an object makes for itself mostly has its name, or that and more. */
export const isNamedAfter = (subject: string, other: string): boolean =>
  areNeighbours(subject, other) && `${partsOf(subject).name}-`.startsWith(`${partsOf(other).name}-`);

/** `kind/name`, for a message about something in the same namespace. */
export const shortSubject = (subject: string): string => subject.split('/').slice(-2).join('/');

export const overlap = (a: Span, b: Span, slack = 0): boolean =>
  a.since <= b.until + slack && b.since <= a.until + slack;

/** When what recurs is over unless it has happened again. Controllers double their pause each time. */
export const overdueAt = (lastAt: number, lastGap = 0): number => lastAt + Math.max(2.5 * lastGap, 10_000) + 5000;
