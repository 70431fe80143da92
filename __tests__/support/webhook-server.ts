import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Webhook } from '../../src/webhooks/configurations.ts';

export const namespace = 'hooks';

export interface Credentials {
  caBundle: string;
  files: { 'tls.key': string; 'tls.crt': string };
}

/** A new CA, and its certificate for every Service in the namespace and for the node's loopback address. */
export function issueCredentials(): Credentials {
  const folder = mkdtempSync(join(tmpdir(), 'webhook-'));
  const issue = (name: string, ...more: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const args = ['req', '-x509', ...key, '-out', `${name}.crt`, '-subj', `/CN=${name}`, ...more];
    execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
  };
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  try {
    issue('ca');
    issue('tls', '-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', `subjectAltName=DNS:*.${namespace}.svc,IP:127.0.0.1`);
    return { caBundle: btoa(read('ca.crt')), files: { 'tls.key': read('tls.key'), 'tls.crt': read('tls.crt') } };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const asList = (...items: object[]): string => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

/** The namespace, and the program and certificate that all servers share. */
export function sharedObjects({ files }: Credentials): object[] {
  const program = readFileSync(new URL('../fixtures/webhooks/server.mjs', import.meta.url), 'utf8');
  const stringData = { ...files, 'server.mjs': program };
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'server', namespace }, stringData },
  ];
}

/** A Deployment and its Service. An old pod goes on answering for two seconds, as real ones do. */
export function serverObjects(name: string, image: string, listenAfter = 0, podSpec: object = {}): object[] {
  const labels = { app: name };
  const container = {
    name: 'server',
    image,
    command: ['node', '--preserve-symlinks-main', '/server/server.mjs'],
    env: [{ name: 'LISTEN_AFTER', value: String(listenAfter) }],
    readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 10 },
    volumeMounts: [{ name: 'server', mountPath: '/server' }],
  };
  const volumes = [{ name: 'server', secret: { secretName: 'server' } }];
  const spec = { containers: [container], volumes, terminationGracePeriodSeconds: 2, ...podSpec };
  const metadata = { name, namespace };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: labels, ports: [{ port: 443, targetPort: 8443 }] },
    },
  ];
}

export interface HookOptions extends Partial<Webhook> {
  service?: string;
  path?: string;
  mutating?: boolean;
}

export const rule = (operation: string, resource: string, group = '') => [
  { operations: [operation], apiGroups: [group], apiVersions: ['*'], resources: [resource] },
];

/** The configuration `NAME` with the webhook `NAME.example.com`. It sees only ConfigMaps labelled `hook: NAME`. */
export function configuration(name: string, caBundle: string, options: HookOptions = {}): object {
  const { service = 'healthy', path = '/allow', mutating, ...rest } = options;
  const webhook = {
    name: `${name}.example.com`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace, name: service, path }, caBundle },
    rules: rule('CREATE', 'configmaps'),
    objectSelector: { matchLabels: { hook: name } },
    ...rest,
  };
  const kind = `${mutating ? 'Mutating' : 'Validating'}WebhookConfiguration`;
  return { apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name }, webhooks: [webhook] };
}

/** The CRD `NAMEs.example.com`, which stores v1 and also serves v2. */
export function convertedDefinition(name: string, caBundle: string, options: HookOptions & { v2?: object } = {}) {
  const { service = 'healthy', path = '/convert', v2 } = options;
  const version = { served: true, schema: { openAPIV3Schema: { type: 'object' } } };
  const clientConfig = { service: { namespace, name: service, path }, caBundle };
  const spec = {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: name.replace(/^./, (first) => first.toUpperCase()), plural: `${name}s` },
    versions: [
      { name: 'v1', storage: true, ...version },
      { name: 'v2', storage: false, ...version, ...v2 },
    ],
    conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
  };
  const metadata = { name: `${name}s.example.com` };
  return { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata, spec };
}

interface Tools {
  kubectl(args: string[]): Promise<string>;
  kindguard(args: string[]): Promise<{ code: number | undefined; stderr: string; stdout: string }>;
}

/** Restarts the server of that name, waits for its webhook, and gives the time from its listening to the return. */
export async function latenessAfterRestart(tools: Tools, name: string): Promise<number> {
  const kubectl = (...args: string[]) => tools.kubectl([`--namespace=${namespace}`, ...args]);
  await kubectl('rollout', 'restart', `deployment/${name}`);
  const { code, stdout, stderr } = await tools.kindguard(['wait-webhook', name]);
  const returnedAt = Date.now();
  if (code !== 0) throw new Error(`wait-webhook exited with ${code}: ${stdout}${stderr}`);
  const newest = await kubectl(
    'get',
    'pods',
    `--selector=app=${name}`,
    '--sort-by=.metadata.creationTimestamp',
    '-oname',
  );
  const log = await kubectl('logs', newest.trim().split('\n').at(-1) ?? '');
  // A pod that does not listen yet has logged no time.
  return returnedAt - Number(/"listeningAt":(\d+)/.exec(log)?.[1] ?? Infinity);
}
