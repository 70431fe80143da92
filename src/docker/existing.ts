import { seeManual } from '../base/manual.ts';
import { counted } from '../base/text.ts';
import type { ClusterNode } from '../session/session.ts';
import { nodesAmong, type Container } from './containers.ts';
import { livenessOf } from './owner.ts';

export type ExistingPolicy = 'refuse' | 'reuse' | 'replace';

/** What to do about the containers that have the cluster's name already. Throws when the answer is to stop. */
export function decideOnExisting(
  policy: ExistingPolicy,
  name: string,
  containers: Container[],
  wanted: ClusterNode[],
): 'create' | 'reuse' | 'replace' {
  if (containers.length === 0) return 'create';
  const refuse = (rest: string) =>
    new Error(`a cluster named "${name}" exists already, ${rest} ${seeManual('leftover-clusters')}`);
  const remove = `kind delete cluster --name ${name}`;
  const nodes = nodesAmong(containers);

  if (policy === 'reuse') {
    if (shapeOf(nodes) !== shapeOf(wanted)) {
      throw refuse(
        `with ${shapeOf(nodes)}, where ${shapeOf(wanted)} were asked for. Remove it with "${remove}", or ask for the same nodes.`,
      );
    }
    const stopped = containers.find(({ running }) => !running);
    if (stopped) throw refuse(`but ${stopped.name} is not running. Remove it with "${remove}".`);
    return 'reuse';
  }

  const owners = containers.flatMap(({ owner }) => owner ?? []);
  if (owners.length < nodes.length || owners.length === 0) {
    throw refuse(
      `and kindguard did not make it, so it will not delete it. Choose another cluster_name, set "existing: reuse", or run "${remove}".`,
    );
  }
  const liveness = owners.map(livenessOf);
  if (liveness.includes('alive'))
    throw refuse('and the job that made it is still running. Choose another cluster_name.');
  if (policy === 'replace') return 'replace';
  const origin = liveness.includes('dead')
    ? 'left by a kindguard job whose runner has died'
    : `made by kindguard on ${owners[0]?.host}`;
  throw refuse(`${origin}. To reclaim it, set "existing: replace" or run "${remove}".`);
}

function shapeOf(nodes: ClusterNode[]): string {
  const workers = nodes.filter(({ role }) => role === 'worker').length;
  return `${counted(nodes.length - workers, 'control plane')} and ${counted(workers, 'worker')}`;
}
