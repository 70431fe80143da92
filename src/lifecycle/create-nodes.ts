import { updateSession, type Session } from '../base/session.ts';
import type { World } from '../base/world.ts';
import { claim } from '../cluster/claims.ts';
import type { Container } from '../cluster/containers.ts';
import { checkPublishedPorts, publishedPorts } from '../cluster/host.ts';
import { startCreation, type Creation } from '../cluster/kind.ts';
import { ownerFor } from '../cluster/owner.ts';
import { removeCluster } from '../cluster/removal.ts';
import { choosePorts } from '../registry/choose-ports.ts';
import type { RegistryPorts } from '../registry/layout.ts';
import { kindConfigFor } from './kind-config.ts';
import type { Plan } from './plan.ts';

/** Removes the leftover that is to be replaced, which may hold the ports, and then sets kind going. */
export async function launchKind(
  world: World,
  plan: Plan,
  session: Session,
  leftover: Container[],
): Promise<{ creation: Creation; ports: RegistryPorts }> {
  for (const owner of new Set(leftover.flatMap(({ owner }) => owner?.sessionId ?? []))) {
    world.log.info(`removing the leftover cluster "${plan.name}"`);
    await removeCluster(world, plan.name, owner, 60_000);
  }
  await checkPublishedPorts(plan.user);
  const ports = await registryPorts(plan, (port) => claim(world, session.id, `port_${port}`));
  updateSession(session, { ownership: 'made', nodes: plan.nodes });
  const config = kindConfigFor(plan, ports, ownerFor(session.id, session.runnerPid));
  return { creation: await startCreation(world, session, config, plan.settings.verbosity), ports };
}

/** Keeps clear of the ports that the user's config publishes. */
export async function registryPorts(
  { registry, user }: Plan,
  reserve: (port: number) => Promise<boolean>,
): Promise<RegistryPorts> {
  const theirs = publishedPorts(user).map(({ port }) => port);
  return registry ? choosePorts(registry, async (port) => !theirs.includes(port) && (await reserve(port))) : {};
}
