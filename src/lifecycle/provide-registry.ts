import { join } from 'node:path';
import { rm } from 'node:fs/promises';
import { writeFileSync } from 'node:fs';
import { isBackgroundRunning } from '../base/background.ts';
import { InputError } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { firstControlPlane, updateSession, type Session } from '../base/session.ts';
import { forEach, together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { clusterDomain } from '../cluster/config/patches.ts';
import type { Container } from '../cluster/containers.ts';
import { saveImage } from '../cluster/host-images.ts';
import { importArchive } from '../cluster/node-images.ts';
import type { Target } from '../cluster/target.ts';
import { checkRegistry } from '../registry/checks.ts';
import { choosePorts, portInputs } from '../registry/choose-ports.ts';
import { findRegistry, installRegistry, type InstalledRegistry } from '../registry/install.ts';
import { addressesOf, nodePorts, schemesOf, type RegistryLayout, type RegistryPorts } from '../registry/layout.ts';
import { importedImage } from '../registry/manifests.ts';
import { pointNodeAtRegistry } from '../registry/node-hosts.ts';
import { forwarderProcess, forwardPorts } from '../registry/port-forward.ts';
import type { Plan } from './plan.ts';

export type PlanWithRegistry = Plan & Required<Pick<Plan, 'registry'>>;

export const hasRegistry = (plan: Plan): plan is PlanWithRegistry => plan.registry !== undefined;

/** Needs only the nodes' containerd, so it can run while kubeadm does. */
export async function prepareNodes(
  world: World,
  plan: PlanWithRegistry,
  session: Session,
  ports: RegistryPorts,
): Promise<RegistryLayout> {
  const layout = {
    ports,
    alias: plan.registry.alias,
    node: firstControlPlane(session),
    domain: clusterDomain(plan.user),
  };
  if (session.ownership === 'borrowed') updateSession(session, { lentRegistry: layout });
  const archive = join(session.folder, 'registry.tar');
  await together(world, [
    (world) => saveImage(world, plan.registry.image, archive),
    (world) => forEach(world, session.nodes, (world, { name }) => pointNodeAtRegistry(world, name, layout)),
  ]);
  await importArchive(world, layout.node, archive, importedImage);
  await rm(archive);
  return layout;
}

export async function startRegistry(
  world: World,
  plan: Plan,
  session: Session,
  target: Target,
  layout: RegistryLayout,
): Promise<Finding[]> {
  const installed = await installRegistry(world, target.api, layout, plan.settings.registry_enable_delete);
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
    const layout = await prepareNodes(world, plan, session, ports);
    await forwardPorts(world, session, target, ports);
    return startRegistry(world, plan, session, target, layout);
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
