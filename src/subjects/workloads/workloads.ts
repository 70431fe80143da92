import type { Subject } from '../subject.ts';
import { finalizing } from './finalizer-source.ts';
import { workloadsGuard } from './guard.ts';
import { pods } from './pod-source.ts';

/** Containers that crash or cannot start, and objects that hang on a finalizer. */
export const workloads: Subject = { sources: [pods, finalizing], guard: workloadsGuard };
