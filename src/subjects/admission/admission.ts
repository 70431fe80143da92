import type { Subject } from '../subject.ts';
import { webhookFailures } from './failure-source.ts';
import { webhooksGuard } from './guard.ts';

/** Calls to admission webhooks that failed or were skipped. */
export const admission: Subject = { sources: [webhookFailures], guard: webhooksGuard };
