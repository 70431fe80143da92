import type { Finding } from '../base/finding.ts';
import type { Session } from '../base/session.ts';
import type { Recording } from '../recording/recording.ts';
import type { GuardSettings } from './settings.ts';

/** How long a state must last to count. Controllers write a status in several steps. */
export const settlingTime = 2000;

export interface GuardContext {
  settings: GuardSettings;
  /** Absent for a cluster that is not being recorded: then the recording is one read, made just now. */
  session?: Session;
}

/** A guard never calls the cluster: sources of the recorder read, and it judges what they noted. */
export interface Guard {
  /** The `check` of its findings. */
  name: string;
  /** Must not pass where `blindSpot` gives a reason. A guard that can only warn says so in a warning. */
  judge(recording: Recording, context: GuardContext): Finding[];
  /** Whether the recording ends in a state that is a fault only if it lasts. If so, the cluster is read again. */
  isUnsettled?(recording: Recording): boolean;
}
