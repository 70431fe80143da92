import type { Evidence, Location } from './finding.ts';

// Subjects are `[namespace/]kind/name`, with the kind in lower case. Times are milliseconds since the epoch.

/** A problem that no other explains. It quotes what was seen, and changes no exit status. */
export interface Cause extends Location {
  /** The sort of problem, such as `unbound-claim`. */
  reason: string;
  subject: string;
  /** Of its object. */
  uid?: string;
  /** It was still going on at the end, or until its object was deleted. */
  active: boolean;
  /** It is shown as a cause: it is tied to a failure or, where none is known, it blocks something. The rest is "also seen". */
  isBlamed: boolean;
  /** It had not ended when the recording did, though it may be too slight or too new to be active. */
  isOngoing?: boolean;
  /** One or two sentences that stand alone. */
  message: string;
  /** Only where the evidence settles it. */
  remedy?: string;
  /** The nearest first. */
  victims: Victim[];
  evidence: Evidence[];
  since: number;
  until: number;
  /** The Helm release that its object belongs to, as `namespace/name`. */
  release?: string;
  /** The template of its object, as Helm names it. It needs no checkout, and is no path in one. */
  template?: string;
  /** The steps and tests that failed because of it. Two files may use one name, so each has its time. */
  failures?: { name: string; until: number; isGuess?: boolean }[];
  /** The tests of the user's own suite that failed because of it, the earliest first. */
  tests?: FailedTest[];
  /** An earlier step of the job has annotated it. */
  wasAnnotated?: boolean;
  /** What the evidence blames within the object: a key, a value, or both. */
  field?: { key?: string; value?: string };
}

export interface FailedTest extends Location {
  name: string;
  /** Its own words. */
  message?: string;
  /** What it was doing when it failed, as a sentence. */
  did?: string;
}

export interface Victim {
  subject: string;
  /** Reads on from the subject, such as `has no endpoints`. */
  message: string;
  /** Why it is taken for a victim, as a sentence. */
  link?: string;
  /** When its problem began. */
  since?: number;
}

export interface Explanation {
  /** The likeliest first. */
  causes: Cause[];
  /** With a baseline: what the last green run had too, and the failure is not tied to. */
  usual?: Cause[];
  /** The last green run, if there was one to compare with. */
  comparedWith?: { commit?: string };
  /** Why there was none, where one was looked for. It reads on from "No baseline:". */
  whyNoBaseline?: string;
  /** Each thing that could not be read, with the reason. */
  unread: string[];
  /** The sentences to show where nothing is blamed: that nothing is, and what was looked at. */
  withoutCause: string;
}
