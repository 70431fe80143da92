import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { FakeApi } from './faults/fake-api.ts';

/** An API server whose Secrets and pods can be watched, for the faults of a watch that a real one does not have on demand. */
export async function startSecretsApi() {
  const rest = new FakeApi();
  const stored = { secrets: new Map<string, object>(), pods: new Map<string, object>() };
  const watches = { secrets: new Set<ServerResponse>(), pods: new Set<ServerResponse>() };
  const faults = { secretsForbidden: false, secretsLag: 0 };
  const asked: string[] = [];
  let version = 1;

  const server = createServer((request, response) => {
    const url = new URL(request.url ?? '', 'http://fake');
    const kind = (['secrets', 'pods'] as const).find((each) => url.pathname === `/api/v1/${each}`);
    const isWatch = url.searchParams.has('watch');
    const isMetadataOnly = request.headers.accept?.includes('as=PartialObjectMetadata');
    const part = isMetadataOnly ? ` (metadata of ${url.searchParams.get('labelSelector') ?? 'all'})` : '';
    asked.push(`${isWatch ? 'watch' : 'get'} ${url.pathname}${part}`);
    if (kind === 'secrets' && faults.secretsForbidden) response.writeHead(403).end('not for you');
    else if (isWatch) {
      response.flushHeaders();
      if (kind) watches[kind].add(response);
    } else if (kind) {
      response.end(
        JSON.stringify({ metadata: { resourceVersion: String(version) }, items: [...stored[kind].values()] }),
      );
    } else {
      const { code, body } = url.pathname === '/version' ? { code: 200, body: {} } : rest.answer('GET', url, '');
      response.writeHead(code).end(typeof body === 'string' ? body : JSON.stringify(body));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function change(kind: 'secrets' | 'pods', name: string, fields?: object): void {
    const object = { ...fields, metadata: { name, namespace: 'shop', uid: name, resourceVersion: String(++version) } };
    if (fields) stored[kind].set(name, object);
    else stored[kind].delete(name);
    const line = `${JSON.stringify({ type: fields ? 'ADDED' : 'DELETED', object })}\n`;
    setTimeout(() => watches[kind].forEach((each) => each.write(line)), kind === 'secrets' ? faults.secretsLag : 0);
  }

  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    faults,
    asked,
    kubeconfig: JSON.stringify({
      clusters: [{ name: 'fake', cluster: { server: address, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'fake', user: {} }],
      contexts: [{ name: 'fake', context: { cluster: 'fake', user: 'fake' } }],
    }),
    addSecret: (name: string, value: string) => change('secrets', name, { data: { password: btoa(value) } }),
    deleteSecret: (name: string) => change('secrets', name),
    deletePod: (name: string) => change('pods', name),
    /** A pod whose image cannot be pulled, for that reason. */
    addPod(name: string, message: string, env: { name: string; value: string }[] = []) {
      const status = {
        name: 'main',
        image: name,
        restartCount: 0,
        state: { waiting: { reason: 'ErrImagePull', message } },
      };
      change('pods', name, { spec: { containers: [{ name: 'main', env }] }, status: { containerStatuses: [status] } });
    },
    /** Ends the watches of pods as the API server does when it has forgotten their version. */
    expirePods() {
      const object = { kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' };
      for (const each of watches.pods) each.end(`${JSON.stringify({ type: 'ERROR', object })}\n`);
      watches.pods.clear();
    },
    stop: () => server.close().closeAllConnections(),
  };
}
