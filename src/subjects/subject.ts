import type { Finding } from '../base/finding.ts';
import type { Recording } from '../recording/recording.ts';
import type { Source } from '../recording/source.ts';
import type { OwnFailures } from '../webhooks/own-calls.ts';
import type { GuardSettings } from './flux/rules.ts';
import type { Implied, Thing, Trouble } from './trouble.ts';

/** One thing that is watched. Its sources read the cluster; all else is a pure function of what they noted. */
export interface Subject {
  sources: Source<unknown>[];
  guard?: Guard;
  /** Its objects. */
  things?: (recording: Recording) => Thing[];
  /** All that was not as it should be, whether or not it came good. */
  troubles?: (recording: Recording) => Trouble[];
  /** What of its own any subject's trouble depends on: the subject of an object, or a trouble that follows. */
  dependencies?: (recording: Recording, trouble: Trouble) => (string | Implied)[];
  /** What it could not read, where that is less than a whole source. */
  unread?: (recording: Recording) => string[];
}

export interface Guard {
  /** The `check` of its findings, and its name for `kindguard guard`. */
  name: string;
  /** Sources that only explain, and that it looks at as far as they have got, without waiting for them. */
  consults?: Source<unknown>[];
  /** Must not pass where `blindSpot` gives a reason. A guard that can only warn says so in a warning. */
  judge(recording: Recording, context: GuardContext): Finding[];
  /** Whether the recording ends in a state that is a fault only if it lasts. If so, the cluster is read again. */
  isUnsettled?(recording: Recording): boolean;
}

/** What a guard knows beside the recording. */
export interface GuardContext {
  settings: GuardSettings;
  /** The webhook calls that kindguard's own probes made fail. */
  ownFailures?: OwnFailures[];
  /** The cluster was there before the job. */
  isBorrowed?: boolean;
}

/** How long a state must last to count. Controllers write a status in several steps. */
export const settlingTime = 2000;
