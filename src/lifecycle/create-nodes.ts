import type { World } from '../base/world.ts';
import { claim } from '../docker/claims.ts';
import type { Container } from '../docker/containers.ts';
import { homeOfSessions, ownerFor } from '../docker/owner.ts';
import type { Plan } from '../inputs/plan.ts';
import { checkPublishedPorts } from '../kind/host.ts';
import { startCreation, type Creation } from '../kind/kind.ts';
import { removeCluster } from '../kind/removal.ts';
import { reservePorts, type RegistryPorts } from '../registry/registry.ts';
import { updateSession, type Session } from '../session/session.ts';
import { kindConfigFor } from './kind-config.ts';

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
  const ports = await reservePorts(plan.registry, (port) => claim(world, session.id, `port_${port}`));
  const auditLog = { leftOut: plan.whyNoAuditLog };
  updateSession(session, { state: 'starting', ownership: 'made', nodes: plan.nodes, auditLog });
  const owner = { ...ownerFor(session.id, session.runnerPid), home: homeOfSessions(world.env) };
  const config = kindConfigFor(plan, ports, owner);
  return { creation: await startCreation(world, session, config, plan.settings.verbosity), ports };
}
