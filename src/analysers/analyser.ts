import type { Finding } from '../base/finding.ts';
import type { Recording } from '../recording/recording.ts';
import type { ImageHistory } from '../registry/image-history.ts';
import type { OwnFailures } from '../webhooks/own-calls.ts';
import type { GuardSettings } from './flux/rules.ts';
import type { Link, Problem } from './problem.ts';

/** One topic. Each part is a pure function of the recording. */
export interface Analyser {
  /** For a message about it. */
  name: string;
  guard?: Guard;
  /** All that was not as it should be, whether or not it resolved itself. */
  problems?: (recording: Recording) => Problem[];
  /** What of this topic any analyser's problem depends on. */
  links?: (recording: Recording, problem: Problem) => Link[];
  /** What it could not read, where that is less than a whole source. */
  unread?: (recording: Recording) => string[];
}

export interface Guard {
  /** The `check` of its findings, and its name for `kindguard guard`. */
  name: string;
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
  /** What the job loaded and pushed. */
  images?: ImageHistory;
}

/** How long a state must last to count. Controllers write a status in several steps. */
export const settlingTime = 2000;
