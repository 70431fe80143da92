import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { poll } from '../../src/base/poll.ts';
import type { Api } from '../../src/kube/api.ts';
import type { Trace, TraceEvent, TraceStep } from './flux-traces.ts';

const apiVersion = 'helm.toolkit.fluxcd.io/v2';
const { signal } = new AbortController();

const apply = (api: Api, path: string, body: unknown) =>
  api.patch('apply', path, { signal, body, query: { fieldManager: 'flux-player', force: true } });

/** Resolves once releases are served. The default is a CRD without a schema. */
export async function installHelmReleaseCrd(api: Api, file = '__tests__/fixtures/helmrelease-crd.json'): Promise<void> {
  const definition = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/helmreleases.helm.toolkit.fluxcd.io';
  await apply(api, definition, readFileSync(file, 'utf8'));
  await poll({ within: 30_000, signal }, () => api.list(`/apis/${apiVersion}/helmreleases`, { signal }));
}

/** Makes the namespace and the release, and writes what the controller wrote. What it returns plays further steps. */
export async function playTrace(
  api: Api,
  trace: Pick<Trace, 'spec' | 'steps'>,
  place: { namespace: string; name: string },
): Promise<(more: TraceStep[]) => Promise<void>> {
  const { namespace, name } = place;
  const collection = `/apis/${apiVersion}/namespaces/${namespace}/helmreleases`;
  const path = `${collection}/${name}`;
  let { spec } = trace;
  let exists = false;
  let uid: string | undefined;
  const eventNames = new Map<string, string>();

  const set = (target: string, field: string, value: unknown) =>
    api.patch('json', target, { signal, body: [{ op: 'add', path: field, value }] });

  async function create(): Promise<void> {
    const metadata = { name };
    const created = await api.send('POST', collection, {
      signal,
      body: { apiVersion, kind: 'HelmRelease', metadata, spec },
    });
    uid = created.metadata.uid;
    exists = true;
  }

  // The finalizer is added only now, so that a release that is never deleted does not hold up its CRD or namespace.
  async function startDeletion(): Promise<void> {
    await set(path, '/metadata/finalizers', ['finalizers.fluxcd.io']);
    await api.send('DELETE', path, { signal });
  }

  async function remove(): Promise<void> {
    if (!exists) return;
    await startDeletion();
    await set(path, '/metadata/finalizers', []);
    exists = false;
  }

  // As with client-go, a repeat raises the count of the first Event.
  async function emit({ reason, type, message, count = 1 }: TraceEvent): Promise<void> {
    const involvedObject = { apiVersion, kind: 'HelmRelease', ...place, uid };
    const metadata = { name: (count > 1 && eventNames.get(message)) || randomUUID() };
    eventNames.set(message, metadata.name);
    const event = { reason, type, message, count, involvedObject, lastTimestamp: new Date() };
    await apply(api, `/api/v1/namespaces/${namespace}/events/${metadata.name}`, {
      apiVersion: 'v1',
      kind: 'Event',
      metadata,
      ...event,
    });
  }

  async function play(steps: TraceStep[]): Promise<void> {
    for (const step of steps) {
      if ('status' in step) await set(`${path}/status`, '/status', step.status);
      else if ('spec' in step) await set(path, '/spec', (spec = step.spec));
      else if ('event' in step) await emit(step.event);
      else if ('deleting' in step) await startDeletion();
      else await remove();
      if ('recreate' in step) await create();
    }
  }

  await apply(api, `/api/v1/namespaces/${namespace}`, {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace },
  });
  await create();
  await play(trace.steps);
  return play;
}
