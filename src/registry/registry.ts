import { createReadStream, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import type { Flow } from '../base/flow.ts';
import { forEach, together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import type { Container } from '../docker/containers.ts';
import { importArchive } from '../docker/node-store.ts';
import { sessionTarget, type Target } from '../kube/target.ts';
import { isBackgroundRunning } from '../session/background.ts';
import { firstControlPlane, updateSession, type ClusterNode, type Session } from '../session/session.ts';
import type { ServerCertificate } from './certificates.ts';
import { checkRegistry, type Patience } from './checks.ts';
import { choosePorts, portInputs, type PortWishes } from './choose-ports.ts';
import { certificateFor, findRegistry, installRegistry, uninstallRegistry, type InstalledRegistry } from './install.ts';
import {
  addressesOf,
  nodePorts,
  portMappings,
  registryNamespace,
  schemesOf,
  serviceNames,
  type RegistryLayout,
  type RegistryPorts,
} from './layout.ts';
import { importedImage, type Deployment } from './manifests.ts';
import { keepRegistryHosts } from './names.ts';
import { configPathPatch, pointNodeAtRegistry, reviveCri } from './node-hosts.ts';
import { saveRegistryImage } from './own-image.ts';
import { forwarderProcess, forwardPorts } from './port-forward.ts';

/** What the inputs ask of the registry. */
export interface RegistryPlan extends PortWishes {
  image: string;
  alias: string;
  /** The cluster's DNS domain. */
  domain: string;
  allowDelete: boolean;
  /** Whether the nodes get the CA. */
  trust: boolean;
  /** The deadline for readiness. */
  wait: number;
  /** Ports that the user's config publishes. */
  taken: number[];
}

/** When the parts of a new cluster that the registry needs are there. */
export interface NewCluster {
  nodes: ClusterNode[];
  ports: Promise<RegistryPorts>;
  apiListens: Promise<unknown>;
  api: Promise<Target>;
  /** kind has ended. */
  joined: Promise<unknown>;
}

export type { RegistryPorts };
export { readImageHistory } from './image-history.ts';
export { loadImages } from './load.ts';

interface Parts {
  names: Omit<RegistryLayout, 'ports'>;
  archive: string;
  tls?: ServerCertificate;
}

type Prepared = Omit<Deployment, 'allowDelete'>;

/** `reserve` says whether no other job is about to take the port. */
export async function reservePorts(
  plan: RegistryPlan | undefined,
  reserve: (port: number) => Promise<boolean>,
): Promise<RegistryPorts> {
  return plan ? choosePorts(plan, async (port) => !plan.taken.includes(port) && (await reserve(port))) : {};
}

/** What the registry needs in the kind config. */
export const configAdditions = (ports: RegistryPorts) => ({
  ports: portMappings(ports),
  containerdPatches: schemesOf(ports).length > 0 ? [configPathPatch] : [],
});

/** Has to follow kind's containerd patches, and to precede all else that uses containerd. */
export async function settleConfigAdditions(world: World, nodes: ClusterNode[]): Promise<void> {
  await forEach(world, nodes, (world, { name }) => reviveCri(world, name));
}

/** The Services that pods must be able to reach. */
export const registryServices = (plan?: RegistryPlan) =>
  plan?.schemes.map((scheme) => ({ namespace: registryNamespace, name: serviceNames[scheme] })) ?? [];

/** Adds the steps that give a new cluster its registry. Each starts as early as it can. */
export function deployRegistry(
  { step }: Flow,
  plan: RegistryPlan,
  session: Session,
  cluster: NewCluster,
): Promise<Finding[]> {
  const parts = step('Pack the registry', [], (world) =>
    packRegistry(world, plan, { ...session, nodes: cluster.nodes }),
  );
  const prepared = step('Prepare the registry', [cluster.ports, parts, cluster.apiListens], (world, ports, parts) =>
    prepareNodes(world, session, ports, parts),
  );
  return step('Start and check the registry', [cluster.api, prepared], (world, target, prepared) =>
    startRegistry(world, plan, session, target, prepared, patienceOf(plan, cluster.joined)),
  );
}

/** Takes out the registry that this session put into a borrowed cluster, if it did. */
export async function removeRegistry(world: World, session: Session): Promise<void> {
  const { installedRegistry, nodes } = session;
  if (installedRegistry) await uninstallRegistry(world, sessionTarget(session).api, nodes, installedRegistry);
}

// The clock starts with that of the other proofs. `wait: 0s` skips those, but a job may still push at once.
const patienceOf = ({ wait }: RegistryPlan, from?: Promise<unknown>): Patience => ({ within: wait || 120_000, from });

/** Needs nothing of the cluster, so it can run while the nodes boot. */
async function packRegistry(world: World, plan: RegistryPlan, session: Session): Promise<Parts> {
  const names = {
    alias: plan.alias,
    node: firstControlPlane(session),
    domain: plan.domain,
  };
  const archive = join(session.folder, 'registry.tar');
  const [tls] = await together(world, [
    async () => (plan.schemes.includes('tls') ? certificateFor(names) : undefined),
    (world) => saveRegistryImage(world, plan.image, session.id, archive),
  ]);
  return { names, archive, tls };
}

/** Needs only the nodes' containerd, so it can run while kubeadm does. */
async function prepareNodes(
  world: World,
  session: Session,
  ports: RegistryPorts,
  { names, archive, tls }: Parts,
): Promise<Prepared> {
  const layout = { ports, ...names };
  if (session.ownership === 'borrowed') updateSession(session, { installedRegistry: layout });
  await forEach(world, session.nodes, (world, { name }) => pointNodeAtRegistry(world, name, layout));
  await importArchive(world, layout.node, createReadStream(archive), { name: importedImage });
  await rm(archive);
  return { layout, tls };
}

async function startRegistry(
  world: World,
  plan: RegistryPlan,
  session: Session,
  target: Target,
  prepared: Prepared,
  patience: Patience,
): Promise<Finding[]> {
  const installed = await installRegistry(world, target.api, { ...prepared, allowDelete: plan.allowDelete });
  return publishAndCheck(world, plan, session, target, { ...installed, isAdopted: false, patience });
}

/** On a reused cluster: takes the registry that is there, or installs one until `down`. */
export async function reachRegistry(
  world: World,
  plan: RegistryPlan,
  session: Session,
  target: Target,
  containers: Container[],
): Promise<Finding[]> {
  const found = await findRegistry(world, target.api);
  if (!found) {
    const ports = await choosePorts(plan, () => Promise.resolve(true));
    const parts = await packRegistry(world, plan, session);
    const prepared = await prepareNodes(world, session, ports, parts);
    await forwardPorts(world, session, target, ports);
    return startRegistry(world, plan, session, target, prepared, patienceOf(plan));
  }
  const { ports, node } = found.layout;
  refuseOtherPorts(plan, ports);
  const published = containers.find(({ name }) => name === node)?.ports ?? {};
  const isPublished = schemesOf(ports).every((scheme) => published[nodePorts[scheme]] === ports[scheme]);
  if (!isPublished && !isBackgroundRunning(session.folder, forwarderProcess))
    await forwardPorts(world, session, target, ports);
  return publishAndCheck(world, plan, session, target, { ...found, isAdopted: true, patience: patienceOf(plan) });
}

function refuseOtherPorts(registry: RegistryPlan, ports: RegistryPorts): void {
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
  plan: RegistryPlan,
  session: Session,
  { api }: Target,
  registry: InstalledRegistry & { isAdopted: boolean; patience: Patience },
): Promise<Finding[]> {
  const caFile = join(session.folder, 'registry-ca.crt');
  if (registry.ca) writeFileSync(caFile, registry.ca);
  keepRegistryHosts(session, registry.layout);
  updateSession(session, { registry: addressesOf(registry.layout, caFile) });
  return checkRegistry(world, { ...registry, api, session, trust: plan.trust });
}
