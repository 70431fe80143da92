import { hash } from 'node:crypto';

/** The answer to a request. Without a body it stays open, as a watch does. */
export interface Reply {
  code: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export const readyNode = {
  status: { conditions: [{ type: 'Ready', status: 'True' }], nodeInfo: { kubeletVersion: 'v1.37.0' } },
};

/** That of every image. Its config is `{}`. */
export const fakeManifest = { config: { digest: `sha256:${hash('sha256', '{}')}`, size: 2 }, layers: [] };

export const status = (code: number, message: string, details?: object): Reply => ({
  code,
  body: { kind: 'Status', code, message, details },
});

export const absent = status(404, 'not found', { name: 'it' });

const list = (...items: object[]) => ({
  metadata: { resourceVersion: '1' },
  items: items.map((item, index) => ({ metadata: { name: `it-${index}`, resourceVersion: '1' }, ...item })),
});

const group = (name: string, kinds: string[]) => {
  const resources = kinds.map((kind) => ({
    resource: `${kind.toLowerCase()}s`,
    singularResource: kind.toLowerCase(),
    responseKind: { kind },
    scope: /^(?:Node|Namespace|CustomResourceDefinition)$/.test(kind) ? 'Cluster' : 'Namespaced',
    verbs: ['create', 'delete', 'get', 'list', 'patch', 'watch'],
  }));
  return { metadata: { name }, versions: [{ version: 'v1', resources }] };
};

const discovery = (...items: object[]) => ({ kind: 'APIGroupDiscoveryList', items });

// What a healthy cluster has by itself.
const objects: [RegExp, unknown][] = [
  [/\/nodes\/[^/]+$/, readyNode],
  [/\/endpointslices$/, list({ endpoints: [{ conditions: { ready: true } }] })],
  [/\/services\/[^/]+$/, { spec: { clusterIP: '10.96.0.10', ports: [{ port: 53 }] } }],
  [
    /\/kindguard\/pods$/,
    list({ status: { containerStatuses: ['http', 'tls'].map((name) => ({ name, state: { running: {} } })) } }),
  ],
  [/\/(kube-system|default|kube-root-ca\.crt)$/, {}],
  [/^\/api$/, discovery(group('', ['ConfigMap', 'Event', 'Namespace', 'Node', 'Pod', 'Secret', 'Service']))],
  [
    /^\/apis$/,
    discovery(
      group('apps', ['Deployment']),
      group('discovery.k8s.io', ['EndpointSlice']),
      group('apiextensions.k8s.io', ['CustomResourceDefinition']),
    ),
  ],
  [/^\/(api\/v1|apis\/[^/]+\/[^/]+)(\/namespaces\/[^/]+)?\/[^/]+$/, list()],
  [/^\/metrics$/, 'process_start_time_seconds 1\n'],
];

/** A healthy API server that keeps what it is sent, and a registry that takes every push. */
export class FakeApi {
  /** What clients have created and not deleted, by path. */
  readonly created = new Map<string, unknown>();

  answer(method: string, { pathname: path, searchParams }: URL, body: string): Reply {
    if (method === 'GET' && /^\/v2\/.*\/manifests\//.test(path)) return { code: 200, body: fakeManifest };
    if (path.includes('/blobs/uploads') && searchParams.has('mount')) return { code: 201, body: '' };
    if (path.startsWith('/v2/'))
      return { code: { GET: 200, HEAD: 404, POST: 202 }[method] ?? 201, body: '', headers: { location: path } };
    if (searchParams.has('watch')) return { code: 200 };
    if (method === 'GET') {
      const found = this.created.get(path) ?? objects.find(([pattern]) => pattern.test(path))?.[1];
      if (found) return { code: 200, body: found };
      return /^\/apis\/[^/]+$/.test(path) ? status(404, 'no such group') : absent;
    }
    if (method === 'DELETE') {
      for (const each of this.created.keys()) if (`${each}/`.startsWith(`${path}/`)) this.created.delete(each);
      return { code: 200, body: {} };
    }
    const object = JSON.parse(body) as { metadata?: { name?: string } };
    this.created.set(method === 'POST' ? `${path}/${object.metadata?.name}` : path, object);
    return { code: 200, body: object };
  }
}
