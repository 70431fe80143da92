import type { V1ConfigMap } from '@kubernetes/client-node';
import { poll } from '../base/poll.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { unlessCode, type Api } from '../kube/api.ts';
import type { Raw } from '../kube/objects.ts';
import type { ClusterNode } from '../session/session.ts';
import type { ServerCertificate } from './certificates.ts';
import { schemesOf, serviceHost, type RegistryLayout } from './layout.ts';
import { hostingNotice, recordPath, registryManifests, type Deployment } from './manifests.ts';
import { forgetRegistry } from './node-hosts.ts';

export interface InstalledRegistry {
  layout: RegistryLayout;
  ca?: string;
}

const publicConfigMaps = '/api/v1/namespaces/kube-public/configmaps';

export async function certificateFor({
  node,
  alias,
  domain,
}: Omit<RegistryLayout, 'ports'>): Promise<ServerCertificate> {
  const service = serviceHost('tls', domain);
  // Pods may shorten a Service's name down to NAME.NAMESPACE.
  const shortNames = [2, 3].map((length) => service.split('.').slice(0, length).join('.'));
  const { issueCertificate } = await import('./certificates.ts');
  return issueCertificate(['localhost', '127.0.0.1', '::1', node, alias, service, ...shortNames]);
}

/** Creates the registry's objects. Its image must be on its node already. */
export async function installRegistry(world: World, api: Api, deployment: Deployment): Promise<InstalledRegistry> {
  const { layout, tls } = deployment;
  const patiently = (attempt: (signal: AbortSignal) => Promise<unknown>) =>
    // A namespace from an earlier use may still be terminating, and a new API server is not ready for everything at once.
    poll({ within: 60_000, signal: world.signal }, attempt);
  for (const [path, body] of registryManifests(deployment)) {
    await patiently((signal) =>
      api.patch('apply', path, { signal, body, query: { fieldManager: 'kindguard', force: true } }),
    );
  }
  await patiently((signal) =>
    api.send('POST', publicConfigMaps, { signal, body: noticeFor(layout) }).catch(unlessCode(409)),
  );
  return { layout, ca: tls?.ca };
}

/** The registry that an earlier use put into this cluster. */
export async function findRegistry({ signal }: World, api: Api): Promise<InstalledRegistry | undefined> {
  const { data } = (await api.find<Raw<V1ConfigMap>>(recordPath, { signal })) ?? {};
  return data?.['layout.json']
    ? { layout: JSON.parse(data['layout.json']) as RegistryLayout, ca: data['ca.crt'] }
    : undefined;
}

/** Takes the registry out of a cluster that stays, however little of it was installed. */
export async function uninstallRegistry(
  world: World,
  api: Api,
  nodes: ClusterNode[],
  layout: RegistryLayout,
): Promise<void> {
  const { signal } = world;
  const noticePath = `${publicConfigMaps}/${noticeFor(layout).metadata.name}`;
  const notice = await api.find<Raw<V1ConfigMap>>(noticePath, { signal });
  if (JSON.stringify(notice?.data) === JSON.stringify(noticeFor(layout).data))
    await api.send('DELETE', noticePath, { signal });
  // The namespace alone would take its objects along, but too late for a use that follows at once.
  for (const [path] of registryManifests({ layout, allowDelete: false }).toReversed()) {
    await api.send('DELETE', path, { signal }).catch(unlessCode(404));
  }
  await forEach(world, nodes, (world, { name }) => forgetRegistry(world, name, layout));
}

const noticeFor = ({ ports }: RegistryLayout) => hostingNotice(`localhost:${ports[schemesOf(ports)[0] ?? 'http']}`);
