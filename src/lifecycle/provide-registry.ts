import { join } from 'node:path';
import { rm } from 'node:fs/promises';
import { writeFileSync } from 'node:fs';
import { isBackgroundRunning } from '../base/background.ts';
import { InputError } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { firstControlPlane, updateSession, type ClusterNode, type Session } from '../base/session.ts';
import { forEach, together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { clusterDomain } from '../cluster/config/patches.ts';
import type { Container } from '../cluster/containers.ts';
import { saveImage } from '../cluster/host-images.ts';
import { importArchive } from '../cluster/node-images.ts';
import type { Target } from '../cluster/target.ts';
import type { ServerCertificate } from '../registry/certificates.ts';
import { checkRegistry } from '../registry/checks.ts';
import { choosePorts, portInputs } from '../registry/choose-ports.ts';
import { certificateFor, findRegistry, installRegistry, type InstalledRegistry } from '../registry/install.ts';
import { addressesOf, nodePorts, schemesOf, type RegistryLayout, type RegistryPorts } from '../registry/layout.ts';
import { importedImage, type Deployment } from '../registry/manifests.ts';
import { pointNodeAtRegistry } from '../registry/node-hosts.ts';
import { forwarderProcess, forwardPorts } from '../registry/port-forward.ts';
import type { Plan } from './plan.ts';

export type PlanWithRegistry = Plan & Required<Pick<Plan, 'registry'>>;

export const hasRegistry = (plan: Plan): plan is PlanWithRegistry => plan.registry !== undefined;

interface Parts {
  names: Omit<RegistryLayout, 'ports'>;
  archive: string;
  tls?: ServerCertificate;
}

type Prepared = Omit<Deployment, 'allowDelete'>;

/** Needs nothing of the cluster, so it can run while the nodes boot. */
export async function packRegistry(
  world: World,
  plan: PlanWithRegistry,
  nodes: ClusterNode[],
  folder: string,
): Promise<Parts> {
  const names = {
    alias: plan.registry.alias,
    node: firstControlPlane({ nodes, clusterName: plan.name }),
    domain: clusterDomain(plan.user),
  };
  const archive = join(folder, 'registry.tar');
  const [tls] = await together(world, [
    async () => (plan.registry.schemes.includes('tls') ? certificateFor(names) : undefined),
    (world) => saveImage(world, plan.registry.image, archive),
  ]);
  return { names, archive, tls };
}

/** Needs only the nodes' containerd, so it can run while kubeadm does. */
export async function prepareNodes(
  world: World,
  session: Session,
  ports: RegistryPorts,
  { names, archive, tls }: Parts,
): Promise<Prepared> {
  const layout = { ports, ...names };
  if (session.ownership === 'borrowed') updateSession(session, { lentRegistry: layout });
  await forEach(world, session.nodes, (world, { name }) => pointNodeAtRegistry(world, name, layout));
  await importArchive(world, layout.node, archive, importedImage);
  await rm(archive);
  return { layout, tls };
}

export async function startRegistry(
  world: World,
  plan: Plan,
  session: Session,
  target: Target,
  prepared: Prepared,
): Promise<Finding[]> {
  const installed = await installRegistry(world, target.api, {
    ...prepared,
    allowDelete: plan.settings.registry_enable_delete,
  });
  return publishAndCheck(world, plan, session, target, { ...installed, isAdopted: false });
}

/** On a reused cluster: takes the registry that is there, or lends it one. */
export async function reachRegistry(
  world: World,
  plan: PlanWithRegistry,
  session: Session,
  target: Target,
  containers: Container[],
): Promise<Finding[]> {
  const found = await findRegistry(world, target.api);
  if (!found) {
    const ports = await choosePorts(plan.registry, () => Promise.resolve(true));
    const parts = await packRegistry(world, plan, session.nodes, session.folder);
    const prepared = await prepareNodes(world, session, ports, parts);
    await forwardPorts(world, session, target, ports);
    return startRegistry(world, plan, session, target, prepared);
  }
  const { ports, node } = found.layout;
  refuseOtherPorts(plan, ports);
  const published = containers.find(({ name }) => name === node)?.ports ?? {};
  const isPublished = schemesOf(ports).every((scheme) => published[nodePorts[scheme]] === ports[scheme]);
  if (!isPublished && !isBackgroundRunning(session.folder, forwarderProcess))
    await forwardPorts(world, session, target, ports);
  return publishAndCheck(world, plan, session, target, { ...found, isAdopted: true });
}

function refuseOtherPorts({ registry }: PlanWithRegistry, ports: RegistryPorts): void {
  for (const scheme of registry.schemes) {
    if (!ports[scheme]) {
      const message = `the reused cluster's registry does not serve ${scheme}. Ask for what it has, or set "existing: replace".`;
      throw new InputError({ subject: 'registry', message });
    }
    if ((registry.asked[scheme] ?? ports[scheme]) !== ports[scheme]) {
      const message = `the reused cluster's registry has port ${ports[scheme]}. Leave this input out, or set "existing: replace".`;
      throw new InputError({ subject: portInputs[scheme], message });
    }
  }
}

function publishAndCheck(
  world: World,
  plan: Plan,
  session: Session,
  { api }: Target,
  registry: InstalledRegistry & { isAdopted: boolean },
): Promise<Finding[]> {
  const caFile = join(session.folder, 'registry-ca.crt');
  if (registry.ca) writeFileSync(caFile, registry.ca);
  updateSession(session, { registry: addressesOf(registry.layout, caFile) });
  return checkRegistry(world, { ...registry, api, session, trust: plan.settings.registry_trust });
}
