import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { KubeObject, Metadata } from '../../../src/kube/objects.ts';
import { busyRelease } from './load.ts';

function discoveryOf(name: string, version: string, kind: string): object {
  const names = { resource: `${kind.toLowerCase()}s`, singularResource: kind.toLowerCase(), responseKind: { kind } };
  const resources = [{ ...names, scope: 'Namespaced', verbs: ['list', 'watch'] }];
  return { kind: 'APIGroupDiscoveryList', items: [{ metadata: { name }, versions: [{ version, resources }] }] };
}

/** Just enough of an API server to feed a recorder more than a real one could take in within minutes. */
export async function startStandIn() {
  const collections = { helmreleases: new Map<string, Metadata>(), events: new Map<string, Metadata>() };
  const watches = new Map<string, ServerResponse>();
  let version = 1;

  function answer(plural: string, query: URLSearchParams): object {
    if (plural === 'api') return discoveryOf('', 'v1', 'Event');
    if (plural === 'apis') return discoveryOf('helm.toolkit.fluxcd.io', 'v2', 'HelmRelease');
    const all = plural === 'helmreleases' || plural === 'events' ? collections[plural] : new Map<string, Metadata>();
    const from = Number(query.get('continue'));
    const to = from + Number(query.get('limit'));
    const items = all
      .values()
      .drop(from)
      .take(to - from)
      .map((metadata) => ({ metadata }))
      .toArray();
    return { items, metadata: { resourceVersion: String(version), continue: to < all.size ? String(to) : undefined } };
  }

  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    const plural = pathname.slice(pathname.lastIndexOf('/') + 1);
    if (searchParams.has('watch')) watches.set(plural, response).get(plural)?.flushHeaders();
    else if (plural === 'metrics') response.end('process_start_time_seconds 1\n');
    else response.end(JSON.stringify(answer(plural, searchParams)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  async function write(plural: keyof typeof collections, object: KubeObject & Record<string, unknown>): Promise<void> {
    const metadata = { ...object.metadata, resourceVersion: String(++version) };
    collections[plural].set(metadata.name, metadata);
    const watch = watches.get(plural);
    if (!watch) throw new Error(`the recorder does not watch ${plural}`);
    if (!watch.write(`${JSON.stringify({ type: 'MODIFIED', object: { ...object, metadata } })}\n`))
      await once(watch, 'drain');
  }

  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  };
  return {
    kubeconfig: JSON.stringify({
      clusters: [{ name: 'stand-in', cluster }],
      contexts: [{ name: 'stand-in', context: { cluster: 'stand-in' } }],
    }),
    close: () => server.close().closeAllConnections(),
    async play(count: number): Promise<void> {
      for (let index = 0; index < count; index++) {
        const metadata = { namespace: 'load', name: `release-${index}`, uid: randomUUID() };
        const involvedObject = { ...metadata, apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease' };
        for (const step of busyRelease.steps) {
          const uid = randomUUID();
          if ('event' in step) await write('events', { metadata: { name: uid, uid }, involvedObject, ...step.event });
          else await write('helmreleases', { metadata, spec: busyRelease.spec, ...step });
        }
      }
    },
  };
}
