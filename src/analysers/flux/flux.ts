import type { Analyser } from '../analyser.ts';
import { helmReleasesGuard } from './guard.ts';

/** Flux's HelmReleases: whether one was uninstalled while the job ran. */
export const flux: Analyser = { name: 'HelmReleases', guard: helmReleasesGuard };
