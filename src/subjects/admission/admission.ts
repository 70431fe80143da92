import { thingsOf } from '../facts.ts';
import type { Subject } from '../subject.ts';
import { configurations } from './configuration-source.ts';
import { failedCalls } from './failed-calls.ts';
import { webhookFailures } from './failure-source.ts';
import { webhooksGuard } from './guard.ts';

/** Calls to admission webhooks that failed or were skipped. */
export const admission: Subject = {
  sources: [webhookFailures, ...configurations],
  guard: webhooksGuard,
  things: (recording) => thingsOf(recording, ...configurations),
  dependencies: failedCalls,
};
