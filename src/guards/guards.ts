import type { Guard } from './guard.ts';
import { helmReleasesGuard } from './helmreleases.ts';
import { webhooksGuard } from './webhooks.ts';
import { workloadsGuard } from './workloads.ts';

/** The likeliest cause of a failed job first. */
export const guards: Guard[] = [helmReleasesGuard, webhooksGuard, workloadsGuard];
