import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { objectsOf, servedKinds } from '../../../src/history/objects.ts';
import { Api } from '../../../src/kube/api.ts';
import { openReaders } from '../../../src/recording/readers.ts';
import { blindSpot, emptyRecording, entryAdder } from '../../../src/recording/recording.ts';
import { objects } from '../../../src/recording/sources/objects.ts';
import { FakeApi } from '../../support/faults/fake-api.ts';
import { kubeconfigOf } from '../../support/faults/fake-kind.ts';

const cleanUps: (() => void)[] = [];
afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));

const definitions = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const widgets = '/apis/example.com/v2/widgets';
const definition = {
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: ['v1', 'v2'].map((name) => ({ name, served: true, storage: name === 'v2' })),
  },
  status: { conditions: [{ type: 'Established', status: 'True' }] },
};

/** A server whose discovery never learns of a CRD, and whose collections hold one object at most. */
async function followed(refused: Record<string, number> = {}) {
  const rest = new FakeApi();
  const stored = new Map<string, object>();
  const watches = new Map<string, ServerResponse>();
  const asked = new Set<string>();
  let version = 1;
  const server = createServer((request, response) => {
    const url = new URL(request.url ?? '', 'http://fake');
    const path = url.pathname;
    asked.add(path);
    if (refused[path]) response.writeHead(refused[path]).end('not for you');
    else if (url.searchParams.has('watch')) watches.set(path, response).get(path)?.flushHeaders();
    else if (!stored.has(path)) response.end(JSON.stringify(rest.answer('GET', url, '').body));
    else response.end(JSON.stringify({ metadata: { resourceVersion: `${version}` }, items: [stored.get(path)] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = new KubeConfig();
  config.loadFromString(kubeconfigOf('fake', `http://127.0.0.1:${(server.address() as AddressInfo).port}`));
  const recording = emptyRecording(Date.now());
  const readers = openReaders(new Api(config), [objects], entryAdder(recording));
  const over = new AbortController();
  cleanUps.push(() => {
    over.abort();
    server.close().closeAllConnections();
  });
  void readers.follow(over.signal);
  const recorded = async () => (await readers.catchUp(over.signal), { ...recording });
  await recorded();
  return {
    asked,
    refused,
    recorded,
    put: (path: string, fields?: object) => {
      const object = {
        ...(fields ?? stored.get(path)),
        metadata: { name: 'a', uid: path, resourceVersion: `${++version}` },
      };
      if (fields) stored.set(path, object);
      else stored.delete(path);
      watches.get(path)?.write(`${JSON.stringify({ type: fields ? 'ADDED' : 'DELETED', object })}\n`);
    },
  };
}

test('each kind that is served is watched, but Secrets are left to their own source', async () => {
  const { put, recorded, asked } = await followed();
  put('/apis/apps/v1/deployments', { spec: { replicas: 2 } });
  const recording = await recorded();
  expect(objectsOf(recording, 'deployments.apps')).toMatchObject([
    { last: { state: { apiVersion: 'apps/v1', kind: 'Deployment', spec: { replicas: 2 } } } },
  ]);
  expect(servedKinds(recording).has('secrets')).toBe(true);
  expect([...asked]).not.toContain('/api/v1/secrets');
});

test('a kind that arrives later is picked up in its stored version, and its objects go with it', async () => {
  const { put, recorded, refused } = await followed();
  const source = { name: 'objects/widgets.example.com' };
  expect(blindSpot(await recorded(), source)).toBeUndefined();
  put(widgets, {});
  put(definitions, definition);
  expect(objectsOf(await recorded(), 'widgets.example.com')).toMatchObject([{ kind: 'Widget', until: Infinity }]);

  refused[widgets] = 404;
  put(definitions);
  const recording = await recorded();
  expect(objectsOf(recording, 'widgets.example.com')[0]?.gone).toBeDefined();
  expect(blindSpot(recording, source)).toBeUndefined();
});

test('a kind that is refused is a blind spot, and costs no other', async () => {
  const recording = await (await followed({ '/api/v1/configmaps': 403 })).recorded();
  expect(blindSpot(recording, { name: 'objects/configmaps' })).toContain('not for you');
  expect(blindSpot(recording, { name: 'objects/services' })).toBeUndefined();
});

test('without discovery, pods are still watched, and no other kind passes for empty', async () => {
  const { put, recorded } = await followed({ '/apis': 403 });
  put('/api/v1/pods', {});
  const recording = await recorded();
  expect(objectsOf(recording, 'pods')).toHaveLength(1);
  expect(blindSpot(recording, { name: 'objects/services' })).toContain('not for you');
});
