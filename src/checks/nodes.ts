import type { V1Node } from '@kubernetes/client-node';
import type { Raw } from '../kube/objects.ts';
import type { Target } from '../kube/target.ts';
import type { ClusterNode } from '../session/session.ts';
import { Failure, type Step } from './step.ts';

export async function readNodes(target: Target, signal: AbortSignal): Promise<ClusterNode[]> {
  if (target.session?.nodes.length) return target.session.nodes;
  return (await listNodes(target, signal)).map(({ metadata: { name, labels = {} } }) => ({
    name,
    role: 'node-role.kubernetes.io/control-plane' in labels ? 'control-plane' : 'worker',
  }));
}

export const listNodes = async ({ api }: Target, signal: AbortSignal): Promise<Raw<V1Node>[]> =>
  (await api.list<Raw<V1Node>>('/api/v1/nodes', { signal })).items;

/** Every node of the role, or the node of that name; without either, all. */
export async function nodesNamed(step: Step, roleOrName?: string): Promise<string[]> {
  const nodes = await readNodes(step.target, step.world.signal);
  const chosen = nodes.filter(({ name, role }) => [undefined, name, role].includes(roleOrName));
  if (chosen.length > 0) return chosen.map(({ name }) => name).sort();
  const known = nodes.map(({ name, role }) => `${name} (${role})`).join(', ');
  throw new Failure(`no node has the role or name "${roleOrName}". The nodes are: ${known}`);
}

/** As `nodesNamed`, for `docker exec`: on any other cluster, a container of that name would be a stranger's. */
export async function nodeContainers(step: Step, roleOrName?: string): Promise<string[]> {
  const names = await nodesNamed(step, roleOrName);
  if (step.target.session?.tools) return names;
  const nodes = await listNodes(step.target, step.world.signal);
  if (nodes.every(({ spec }) => spec?.providerID?.startsWith('kind://docker/'))) return names;
  throw new Error('this step reaches into a node, which needs a kind cluster on Docker');
}
