import type { z } from 'zod';
import type { Location } from '../base/finding.ts';
import { NotYet } from '../base/poll.ts';
import type { Log, World } from '../base/world.ts';
import type { Discovery } from '../kube/discovery.ts';
import type { ObjectRef } from '../kube/object-ref.ts';
import type { Target } from '../kube/target.ts';
import type { Inventory } from './inventory.ts';
import type { KnownNamespaces } from './known-namespaces.ts';
import type { Scope } from './language/scope.ts';
import type { Mask } from './mask.ts';

/** One kind of step: its part of the file's definition, and what it does. */
export interface Verb<Args = unknown> {
  /** For editors and the manual. */
  summary: string;
  schema: z.ZodType<Args>;
  /** It waits for something to be true, so it may have `holds`. */
  waits?: boolean;
  /** The fields of its result, or `object` for a Kubernetes object. */
  saves?: readonly string[] | 'object';
  /** Returns what `save` keeps. Throws a NotYet if it looked and the step does not hold; anything else is `unknown`. */
  run(args: Args, step: Step): Promise<unknown>;
}

export const defineVerb = <Args>(verb: Verb<Args>): Verb<Args> => verb;

/** The step does not hold, and waiting cannot change that. */
export class Failure extends NotYet {}

/** An earlier step did not get to provide what this one reads, and has been reported for it. */
export class NotProvided extends Error {}

/** What all steps of a file share. */
export interface Run {
  target: Target;
  kinds: Discovery;
  namespaces: KnownNamespaces;
  /** The checks file's folder. */
  folder: string;
  /** A private folder that goes when the run ends. */
  scratch: string;
  namespace: string;
  within: number;
  /** A signal from outside, as opposed to the file's own timeout. After it, clean-up acts but hardly waits. */
  cancel: AbortSignal;
  scope: Scope;
  mask: Mask;
  baselines: Map<string, Inventory>;
  /** The objects and Helm releases that every file's `setup` has applied. A test adds its own to a copy. */
  applied: Set<string>;
  /** Shows a line at once. A test's own log is held until it ends. */
  progress: Log;
}

export interface Step extends Run {
  world: World;
  /** Where it is written. */
  location: Location;
  /** Says what it is waiting for, if that has changed. */
  showWait: (reason: unknown) => void;
  holds: number;
  /** The version of the cluster's events when the test began, if the test has an `event` step. */
  eventsVersion?: Promise<string>;
  /** Has the work done when the test ends. */
  undo: (work: (step: Step) => Promise<void>) => void;
  /** For a step that passes, but perhaps not for the reason that its author meant. */
  warn: (message: string) => void;
  /** The objects whose events and logs explain a failure. The step keeps this up to date. */
  subjects: ObjectRef[];
  /** Further objects whose causes explain it, as `[namespace/]kind/name`. They need not exist. */
  related: string[];
  /** Why the last attempt did not pass, for when the whole run is stopped. */
  lastSeen?: unknown;
}
