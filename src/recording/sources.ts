import { finalizing } from './finalizer-source.ts';
import { helmReleases } from './helmrelease-source.ts';
import { pods } from './pod-source.ts';
import { releaseEvents } from './release-event-source.ts';
import type { Source } from './source.ts';
import { webhookFailures } from './webhook-failures.ts';

/** All that the recorder follows. */
export const sources: Source<unknown>[] = [helmReleases, releaseEvents, pods, finalizing, webhookFailures];
