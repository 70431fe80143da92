import { runToExit } from '../base/process.ts';
import type { World } from '../base/world.ts';
import type { ClusterNode } from '../session/session.ts';
import { listByLabel } from './docker.ts';
import { markedOwner, type Owner } from './owner.ts';

const clusterLabel = 'io.x-k8s.kind.cluster';
const roleLabel = 'io.x-k8s.kind.role';

export interface Container {
  id: string;
  name: string;
  /** A node's role, or `external-load-balancer`. */
  role: string;
  running: boolean;
  /** Absent unless kindguard made it. */
  owner?: Owner;
  /** `/var` is the volume that goes with the container, and no folder of the host. */
  hasVarVolume: boolean;
  /** The host's port for each TCP port that is published. */
  ports: Record<number, number>;
}

interface Inspected {
  Id: string;
  Name: string;
  State: { Running: boolean };
  Config: { Labels: Record<string, string> };
  Mounts: { Type: string; Destination: string }[] | null;
  NetworkSettings: { Ports: Record<string, { HostPort: string }[] | null> | null };
}

/** The containers of the kind cluster with exactly this name, running or not. */
export async function clusterContainers(world: World, clusterName: string): Promise<Container[]> {
  const inspected = await inspect(world, await listByLabel(world, ['ps', '--all'], clusterLabel, clusterName));
  return inspected.map(containerOf).sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

/** The owner of each cluster that kindguard made in this Docker, by the cluster's name. */
export async function clusterOwners(world: World): Promise<Map<string, Owner>> {
  const ids = await Promise.all(
    ['control-plane', 'worker'].map((role) => listByLabel(world, ['ps', '--all'], roleLabel, role)),
  );
  return new Map(
    (await inspect(world, ids.flat())).flatMap((node) => {
      const { owner } = containerOf(node);
      return owner ? [[node.Config.Labels[clusterLabel] ?? '', owner]] : [];
    }),
  );
}

async function inspect(world: World, ids: string[]): Promise<Inspected[]> {
  if (ids.length === 0) return [];
  const { code, stdout, stderr } = await runToExit(world, 'docker', ['container', 'inspect', ...ids]);
  // One that was removed in between is simply not listed.
  if (code !== 0 && !/no such container/i.test(stderr)) throw new Error(`docker inspect failed: ${stderr.trim()}`);
  return JSON.parse(stdout) as Inspected[];
}

export const nodesAmong = (containers: Container[]): ClusterNode[] =>
  containers.flatMap(({ name, role }) => (role === 'control-plane' || role === 'worker' ? { name, role } : []));

/** kind's load balancer takes no marker, so it belongs to whoever owns all of the nodes. */
export function ownedBy(sessionId: string, containers: Container[]): Container[] {
  const marked = containers.filter(({ owner }) => owner?.sessionId === sessionId);
  return marked.length === nodesAmong(containers).length ? containers : marked;
}

function containerOf({ Id, Name, State, Config, Mounts, NetworkSettings }: Inspected): Container {
  const published = Object.entries(NetworkSettings.Ports ?? {}).flatMap(([port, bindings]) =>
    port.endsWith('/tcp') && bindings?.[0] ? [[parseInt(port), Number(bindings[0].HostPort)] as const] : [],
  );
  return {
    id: Id,
    name: Name.replace(/^\//, ''),
    role: Config.Labels[roleLabel] ?? '',
    running: State.Running,
    owner: markedOwner((Mounts ?? []).map(({ Destination }) => Destination)),
    hasVarVolume: (Mounts ?? []).some(({ Type, Destination }) => Type === 'volume' && Destination === '/var'),
    ports: Object.fromEntries(published),
  };
}
