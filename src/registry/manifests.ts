import { stringify } from 'yaml';
import type { ServerCertificate } from './certificates.ts';
import { nodePorts, registryNamespace, schemesOf, serviceNames, type RegistryLayout, type Scheme } from './layout.ts';

/** The name that the registry's image is imported under, so that no node has to pull it. */
export const importedImage = 'kindguard.invalid/registry:imported';

/** On the node, so that images outlive the pod. */
export const storageFolder = '/var/lib/kindguard/registry';

/** Version 3 otherwise sends traces to a collector that is not there. */
const serverEnv = { name: 'OTEL_TRACES_EXPORTER', value: 'none' };

const inNamespace = `namespaces/${registryNamespace}`;
export const recordPath = `/api/v1/${inNamespace}/configmaps/registry`;

export interface Deployment {
  layout: RegistryLayout;
  allowDelete: boolean;
  tls?: ServerCertificate;
}

/** An object, with its path on the API server. */
export type Manifest = [path: string, object: object];

/** In the order to create them in. */
export function registryManifests({ layout, allowDelete, tls }: Deployment): Manifest[] {
  const schemes = schemesOf(layout.ports);
  const labels = { 'app.kubernetes.io/name': 'kindguard-registry' };
  const object = (apiVersion: string, kind: string, name: string, fields: object): Manifest => [
    `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/${inNamespace}/${kind.toLowerCase()}s/${name}`,
    { apiVersion, kind, metadata: { name, labels }, ...fields },
  ];
  const configs = Object.fromEntries(schemes.map((scheme) => [`${scheme}.yml`, serverConfig(scheme, allowDelete)]));
  const keys = tls && { 'tls.crt': tls.certificate, 'tls.key': tls.key };
  return [
    [
      `/api/v1/${inNamespace}`,
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name: registryNamespace, labels: { 'pod-security.kubernetes.io/enforce': 'privileged' } },
      },
    ],
    object('v1', 'ConfigMap', 'registry', { data: { 'layout.json': JSON.stringify(layout), 'ca.crt': tls?.ca } }),
    object('v1', 'Secret', 'registry', { stringData: { ...configs, ...keys } }),
    // The DaemonSet controller would otherwise fail for want of it, and back off.
    object('v1', 'ServiceAccount', 'registry', { automountServiceAccountToken: false }),
    // A drain leaves a DaemonSet's pods alone.
    object('apps/v1', 'DaemonSet', 'registry', {
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: podSpec(layout.node, schemes) },
      },
    }),
    ...schemes.map((scheme) =>
      object('v1', 'Service', serviceNames[scheme], {
        spec: {
          selector: labels,
          ports: [{ name: scheme, port: layout.ports[scheme], targetPort: nodePorts[scheme] }],
        },
      }),
    ),
  ];
}

/** Tells Tilt, Skaffold and the like where to push: Kubernetes enhancement proposal 1755. */
export const hostingNotice = (address: string) => ({
  metadata: { name: 'local-registry-hosting' },
  data: { 'localRegistryHosting.v1': stringify({ host: address }) },
});

function podSpec(node: string, schemes: Scheme[]): object {
  return {
    nodeName: node,
    hostNetwork: true,
    serviceAccountName: 'registry',
    priorityClassName: 'system-node-critical',
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 1,
    // Its Service would otherwise set REGISTRY_PORT and more, which the registry reads as settings.
    enableServiceLinks: false,
    containers: schemes.map((scheme) => ({
      name: scheme,
      image: importedImage,
      imagePullPolicy: 'Never',
      command: ['registry', 'serve', `/etc/kindguard/${scheme}.yml`],
      env: [serverEnv],
      volumeMounts: [
        { name: 'settings', mountPath: '/etc/kindguard', readOnly: true },
        { name: 'storage', mountPath: '/var/lib/registry' },
      ],
    })),
    volumes: [
      { name: 'settings', secret: { secretName: 'registry' } },
      { name: 'storage', hostPath: { path: storageFolder, type: 'DirectoryOrCreate' } },
    ],
  };
}

// Not the image's own config, which opens a debug port that two containers on one network cannot both have.
const serverConfig = (scheme: Scheme, allowDelete: boolean): string =>
  stringify({
    version: 0.1,
    log: { level: 'warn' },
    storage: { filesystem: { rootdirectory: '/var/lib/registry' }, delete: { enabled: allowDelete } },
    http: {
      addr: `:${nodePorts[scheme]}`,
      tls: scheme === 'tls' ? { certificate: '/etc/kindguard/tls.crt', key: '/etc/kindguard/tls.key' } : undefined,
    },
  });
