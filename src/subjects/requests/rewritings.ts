import { isByControlPlane, type Request } from './audit-event.ts';
import { recur } from './recurrence.ts';
import type { Recurrence, Requester, RequestTarget, Rewriting } from './request-digest.ts';

export const rewritingLimits = {
  /** An object is hot when its last `writes` writes fall `within` this time. */
  writes: 15,
  within: 30_000,
  /** It is being rewritten once this many looks in a row have found it changed. */
  changes: 3,
  /** Objects whose writes are counted at one time. */
  counted: 5000,
  /** Objects that are looked at in one turn. */
  looks: 10,
  writers: 5,
  all: 200,
};

/** What a look at an object gives. */
export interface Version {
  resourceVersion?: string;
  generation?: number;
  annotations?: Record<string, string>;
}

/** The writes to one object, with no long pause between them. */
interface Run extends Recurrence {
  target: RequestTarget;
  recent: number[];
  writers: Map<string, Requester>;
  writesSpec: boolean;
  look?: Pick<Version, 'resourceVersion' | 'generation'> & { count: number; turn: number };
  /** The control plane has written it since the last look. */
  isDisturbed?: boolean;
  changes: number;
  isLock?: boolean;
  key?: string;
}

const heartbeats = ['leases', 'events', 'nodes'];

const objectOf = ({ group, resource, namespace, name }: RequestTarget): string =>
  [group, resource, namespace, name].join('/');

/** The log says that an object was written, and not whether that changed it. So hot objects have to be looked at. */
export class Rewritings {
  readonly #changed: (key: string, rewriting: Rewriting, isNews: boolean) => void;
  /** The one that was written longest ago comes first. */
  readonly #runs = new Map<string, Run>();
  #count = 0;
  #turn = 0;

  constructor(changed: (key: string, rewriting: Rewriting, isNews: boolean) => void) {
    this.#changed = changed;
  }

  add(request: Request): void {
    const { at, by, verb, code, target } = request;
    if (code >= 300 || !['update', 'patch'].includes(verb) || !target.name) return;
    if (heartbeats.includes(target.resource) && /^$|^(coordination|events)\.k8s\.io$/.test(target.group)) return;
    const object = objectOf(target);
    const known = this.#runs.get(object);
    const earlier = known && at - known.lastAt <= rewritingLimits.within ? known : undefined;
    // It only follows what others do, and a large rollout is many real changes.
    if (isByControlPlane(request)) {
      if (earlier) earlier.isDisturbed = true;
      return;
    }

    const run = earlier ?? {
      ...recur(undefined, at),
      target,
      recent: [],
      writers: new Map(),
      writesSpec: false,
      changes: 0,
    };
    if (earlier) Object.assign(run, recur(earlier, at));
    run.recent = [...run.recent.slice(1 - rewritingLimits.writes), at];
    if (target.subresource !== 'status') Object.assign(run, { target, writesSpec: true });
    if (run.writers.size < rewritingLimits.writers) run.writers.set([by.user, by.program, by.podUid].join(' '), by);
    this.#runs.delete(object);
    this.#runs.set(object, run);
    for (const [oldest, { lastAt }] of this.#runs) {
      if (this.#runs.size <= rewritingLimits.counted && at - lastAt <= rewritingLimits.within) break;
      this.#runs.delete(oldest);
    }
  }

  /** The hot objects that have been written since the last look. Those that are changing come first; the rest take turns. */
  due(now: number): RequestTarget[] {
    const { writes, within, looks } = rewritingLimits;
    const isHot = ({ recent }: Run) => recent.length === writes && now - (recent[0] ?? 0) <= within;
    return [...this.#runs.values()]
      .filter((run) => !run.isLock && run.count !== run.look?.count && isHot(run))
      .sort((a, b) => b.changes - a.changes || (a.look?.turn ?? 0) - (b.look?.turn ?? 0))
      .slice(0, looks)
      .map(({ target }) => target);
  }

  /** Takes what a look found. Returns whether more looks are needed to tell. */
  looked(target: RequestTarget, { resourceVersion, generation, annotations = {} }: Version): boolean {
    const run = this.#runs.get(objectOf(target));
    if (!run) return false;
    const { look, isDisturbed, writesSpec, count } = run;
    run.look = { resourceVersion, generation, count, turn: ++this.#turn };
    run.isDisturbed = false;
    run.isLock = 'control-plane.alpha.kubernetes.io/leader' in annotations;
    if (!look || run.isLock) return !run.isLock;
    // An operator often answers each change of a Deployment's status with a patch that changes nothing.
    const hasChanged = isDisturbed
      ? writesSpec && generation !== look.generation
      : resourceVersion !== look.resourceVersion;
    run.changes = hasChanged ? Math.min(run.changes + 1, rewritingLimits.changes) : 0;
    // Two looks close together may find no change in an object that is known to keep changing.
    if (run.changes === rewritingLimits.changes || (hasChanged && run.key)) this.#note(run);
    return hasChanged && run.changes < rewritingLimits.changes;
  }

  #note(run: Run): void {
    const isNews = run.key === undefined;
    if (isNews && this.#count >= rewritingLimits.all) return;
    run.key ??= `rewriting/${++this.#count}`;
    const { target, count, firstAt, lastAt, lastGap } = run;
    const writers = [...run.writers.values()];
    this.#changed(run.key, { type: 'rewriting', ...target, count, firstAt, lastAt, lastGap, writers }, isNews);
  }
}
