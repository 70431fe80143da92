import { isWrite, type Request } from './audit-event.ts';
import type { Interest } from './request-digest.ts';

export const interestLimit = 4000;

// Not all of *.k8s.io: the Gateway API and volume snapshots are custom resources.
const builtInGroups = new Set(
  [
    ...['admissionregistration', 'apiextensions', 'apiregistration', 'authentication', 'authorization'],
    ...['certificates', 'coordination', 'discovery', 'events', 'flowcontrol.apiserver', 'internal.apiserver'],
    ...['metrics', 'networking', 'node', 'rbac.authorization', 'resource', 'scheduling', 'storage', 'storagemigration'],
  ].map((name) => `${name}.k8s.io`),
);

/** Which pods watch or write which kinds of custom resource, or try to. */
export class Interests {
  /** Some had no room. */
  isFull = false;
  readonly #changed: (key: string, interest: Interest) => void;
  readonly #known = new Map<string, Interest>();

  constructor(changed: (key: string, interest: Interest) => void) {
    this.#changed = changed;
  }

  add(request: Request): void {
    const { by, verb, target } = request;
    const { group, resource, subresource, namespace } = target;
    const isCustom = group.includes('.') && !builtInGroups.has(group);
    if (!by.podUid || !isCustom || !(verb === 'watch' || isWrite(request))) return;
    const key = ['interest', by.podUid, group, resource, namespace].join('/');
    const earlier = this.#known.get(key);
    if (!earlier && this.#known.size >= interestLimit) return void (this.isFull = true);
    const writes = isWrite(request) || (earlier?.writes ?? false);
    const writesStatus = subresource === 'status' || (earlier?.writesStatus ?? false);
    if (earlier?.writes === writes && earlier.writesStatus === writesStatus) return;
    const interest: Interest = { type: 'interest', group, resource, namespace, by, writes, writesStatus };
    this.#known.set(key, interest);
    this.#changed(key, interest);
  }
}
