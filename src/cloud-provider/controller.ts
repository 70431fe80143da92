import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { unlessCode, type Api } from '../kube/api.ts';
import { qualifiedName } from '../kube/objects.ts';
import { sessionTarget } from '../kube/target.ts';
import type { Session } from '../session/session.ts';
import { assign, holderOf, isLocal, publishedAddresses, type EndpointSlice, type Service } from './assign.ts';
import { holdAddresses } from './network.ts';

export const servicesPath = '/api/v1/services';
const slicesPath = '/apis/discovery.k8s.io/v1/endpointslices';

/** It is there once the controller has been through every Service. */
export const readyMark = ({ folder }: Session): string => join(folder, 'cloud-provider.ready');

/** After so many quiet seconds the nodes are looked at again: one that was restarted has lost its addresses. */
const resyncSeconds = 30;

/** The version at which each collection was read, by its path. */
type Versions = Map<string, string>;

/** The controller's whole life: it brings the nodes and the statuses in line after each change, until the session ends. */
export async function serveLoadBalancers(world: World, session: Session): Promise<void> {
  const controller = new Controller(world, session);
  let lastFailure: string | undefined;
  while (existsSync(session.folder)) {
    try {
      const versions = await controller.reconcile();
      writeFileSync(readyMark(session), '');
      lastFailure = undefined;
      await controller.nextChange(versions);
    } catch (error) {
      if (messageOf(error) !== lastFailure) world.log.info((lastFailure = messageOf(error)));
      await sleep(500);
    }
  }
}

class Controller {
  readonly #world: World;
  readonly #api: Api;
  readonly #blocks: string[];
  readonly #nodes: string[];
  /** The addresses that each node was last given. A node is left out while that is not known. */
  readonly #held = new Map<string, string>();
  /** The node of each Service, by its uid. */
  #holders = new Map<string | undefined, string | undefined>();

  constructor(world: World, session: Session) {
    this.#world = world;
    this.#api = sessionTarget(session).api;
    this.#blocks = session.addressBlocks ?? [];
    this.#nodes = session.nodes.map(({ name }) => name);
  }

  /** A node or a Service that fails holds up no other. The first failure is thrown at the end. */
  async reconcile(): Promise<Versions> {
    const versions: Versions = new Map();
    const list = async <T>(path: string) => {
      const { items, resourceVersion } = await this.#api.list<T>(path, { signal: this.#world.signal });
      versions.set(path, resourceVersion);
      return items;
    };
    const assigned = assign(await list<Service>(servicesPath), this.#blocks);
    const slices = assigned.some(({ service }) => isLocal(service)) ? await list<EndpointSlice>(slicesPath) : [];
    this.#holders = new Map(
      assigned.map(({ service }) => {
        const { uid } = service.metadata;
        return [uid, holderOf(service, slices, this.#nodes, this.#holders.get(uid))];
      }),
    );

    const failures: unknown[] = [];
    const note = (error: unknown) => void failures.push(error);
    await pLimit(8).map(this.#nodes, async (node) => {
      const here = assigned.filter(({ service }) => this.#holders.get(service.metadata.uid) === node);
      const wanted = here.flatMap(({ addresses }) => addresses).sort();
      const changed = here.filter(({ service, addresses }) => addresses.join() !== publishedAddresses(service).join());
      // A status comes last, since whoever waits for it goes on at once.
      const publishAll = () =>
        pLimit(8).map(changed, ({ service, addresses }) =>
          publish(this.#world, this.#api, service, addresses).catch(note),
        );
      if (changed.length > 0 || this.#held.get(node) !== wanted.join())
        await this.#hold(node, wanted).then(publishAll, note);
    });
    if (failures.length > 0) throw failures[0];
    for (const { service } of assigned.filter(({ addresses }) => addresses.length === 0))
      this.#world.log.info(
        `${qualifiedName(service)}: no address of its IP family is free in ${this.#blocks.join(', ')}`,
      );
    return versions;
  }

  async nextChange(versions: Versions): Promise<void> {
    const over = new AbortController();
    // A connection can die without a sign, so the server is not left to end the watch.
    const quiet = AbortSignal.timeout(resyncSeconds * 1000);
    const signal = AbortSignal.any([this.#world.signal, over.signal, quiet]);
    try {
      await Promise.race(
        [...versions].map(async ([path, resourceVersion]) => {
          for await (const { type } of await this.#api.watch(path, { signal, query: { resourceVersion } }))
            if (type !== 'BOOKMARK') return;
        }),
      );
    } catch (error) {
      if (!quiet.aborted) throw error;
      for (const [node, held] of this.#held) if (held) this.#held.delete(node);
    } finally {
      over.abort();
    }
  }

  async #hold(node: string, addresses: string[]): Promise<void> {
    this.#held.delete(node);
    await holdAddresses(this.#world, node, this.#blocks, addresses).catch((cause: unknown) => {
      throw new Error(`the addresses of ${node} could not be set`, { cause });
    });
    this.#held.set(node, addresses.join());
  }
}

/** Writes the status, unless the Service has gone, or has another `resourceVersion` by now than the one given. */
export async function publish({ signal, log }: World, api: Api, service: Service, addresses: string[]): Promise<void> {
  const { namespace = '', name, resourceVersion } = service.metadata;
  const ingress = addresses.length > 0 ? addresses.map((ip) => ({ ip })) : null;
  const body = { metadata: { resourceVersion }, status: { loadBalancer: { ingress } } };
  await api
    .patch('merge', `/api/v1/namespaces/${namespace}/services/${name}/status`, { signal, body })
    .then(() => log.info(`${qualifiedName(service)}: ${addresses.join(', ') || 'no address'}`))
    .catch(unlessCode(409))
    .catch(unlessCode(404));
}
