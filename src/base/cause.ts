import type { Evidence, Location } from './finding.ts';

// Subjects are `[namespace/]kind/name`, with the kind in lower case. Times are milliseconds since the epoch.

/** A trouble that no other explains. It quotes what was seen, and changes no exit status. */
export interface Cause extends Location {
  /** The sort of trouble, such as `unbound-claim`. */
  reason: string;
  subject: string;
  /** It was still so at the end, or until its object was deleted. */
  active: boolean;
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
  /** The tests of checks files that failed because of it. Two files may use one name, so each has its time. */
  failedTests?: { subject: string; until: number }[];
  /** It harms nothing that can be seen, or was soon cleaned up, as what a negative test breaks is. */
  isMinor?: boolean;
  /** An earlier step of the job has annotated it. */
  wasAnnotated?: boolean;
  /** What the evidence blames within the object: a key, a value, or both. */
  field?: { key?: string; value?: string };
}

export interface Victim {
  subject: string;
  /** Reads on from the subject, such as `has no endpoints`. */
  message: string;
}

export interface Explanation {
  /** The likeliest first. */
  causes: Cause[];
  /** Each thing that could not be read, with the reason. */
  unread: string[];
  /** What was looked at and for how long, as a sentence. It is shown where there is no cause. */
  watched: string;
}

/** The whole job, for the report. */
export interface Timeline {
  startedAt: number;
  endedAt: number;
  lanes: Lane[];
}

/** One object, from when it was first seen. */
export interface Lane {
  subject: string;
  /** The subject of the object that owns it. */
  owner?: string;
  since: number;
  /** Absent while it exists. */
  until?: number;
  bars: Bar[];
  marks: Mark[];
}

/** A trouble. */
export interface Bar {
  since: number;
  until: number;
  reason: string;
  message: string;
  evidence: Evidence[];
}

export interface Mark {
  at: number;
  kind: 'restart' | 'deletion' | 'refusal' | 'test';
  text: string;
}
