import type { Subject } from '../subject.ts';
import { helmReleasesGuard } from './guard.ts';
import { helmReleases } from './helmrelease-source.ts';
import { releaseEvents } from './release-event-source.ts';

/** Flux's HelmReleases: whether one was uninstalled while the job ran. */
export const flux: Subject = { sources: [helmReleases, releaseEvents], guard: helmReleasesGuard };
