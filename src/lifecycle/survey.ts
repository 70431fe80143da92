import type { Finding } from '../base/finding.ts';
import { together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { claim } from '../docker/claims.ts';
import { clusterContainers, type Container } from '../docker/containers.ts';
import { decideOnExisting } from '../docker/existing.ts';
import { checkImageSources } from '../docker/node-images.ts';
import type { Plan } from '../inputs/plan.ts';
import { checkDisk, dockerEngine, inotifyWarnings, proxyWarnings } from '../kind/host.ts';
import type { Session } from '../session/session.ts';

export interface Survey {
  action: 'create' | 'reuse' | 'replace';
  /** Those that have the cluster's name now. */
  containers: Container[];
  dockerVersion: string;
  warnings: Finding[];
}

/** Finds what would stop the start, while there is still nothing to clean up. */
export async function surveyHost(world: World, plan: Plan, session: Session): Promise<Survey> {
  const { name, nodes, settings } = plan;
  const engine = await dockerEngine(world);
  const [isNameOurs] = await together(world, [
    (world) => (session.state === 'ready' ? Promise.resolve(true) : claim(world, session.id, name)),
    (world) => checkImageSources(world, settings.load_images, 'load_images'),
  ]);
  if (!isNameOurs)
    throw new Error(`another job is creating a cluster named "${name}" right now. Choose another cluster_name.`);
  const containers = await clusterContainers(world, name);
  const action = decideOnExisting(settings.existing, name, containers, nodes);
  if (action === 'create') checkDisk(engine, nodes.length);
  const warnings = action === 'reuse' ? [] : [...inotifyWarnings(nodes.length), ...proxyWarnings(world.env)];
  // Findings are shown at the end, and these may explain why that takes so long.
  for (const { subject, message } of warnings) world.log.info(`${subject}: ${message}`);
  return { action, containers, dockerVersion: engine.ServerVersion, warnings };
}
