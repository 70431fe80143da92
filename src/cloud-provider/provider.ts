import { existsSync, readFileSync, rmSync } from 'node:fs';
import { seeManual } from '../base/manual.ts';
import { NotYet, poll } from '../base/poll.ts';
import { entryPoint } from '../base/process.ts';
import { lastLines } from '../base/text.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import type { Api } from '../kube/api.ts';
import { backgroundLog, keepRunning, stopBackground } from '../session/background.ts';
import { firstControlPlane, updateSession, type Session } from '../session/session.ts';
import { isOurs, publishedAddresses, type Service } from './assign.ts';
import { publish, readyMark, servicesPath } from './controller.ts';
import { findBlocks, holdAddresses } from './network.ts';

const providerProcess = 'cloud-provider';

/** Resolves once LoadBalancer Services get addresses. The controller outlives this process. */
export async function startCloudProvider(world: World, session: Session): Promise<void> {
  const { folder } = session;
  // A session that is continued may have one, in any state. Its Services keep their addresses.
  await stopBackground(world, folder, providerProcess);
  rmSync(readyMark(session), { force: true });
  const addressBlocks = await findBlocks(world, firstControlPlane(session));
  updateSession(session, { addressBlocks });
  await keepRunning(world, folder, providerProcess, [process.execPath, entryPoint('load-balancers'), folder]);
  await poll({ within: 60_000, every: 25, signal: world.signal }, () => {
    if (existsSync(readyMark(session))) return Promise.resolve();
    const said = lastLines(readFileSync(backgroundLog(folder, providerProcess), 'utf8').trim(), 10);
    throw new NotYet(
      `the cloud provider has not started. ${seeManual('a-loadbalancer-does-not-work')}\n${said}`.trim(),
    );
  });
  world.log.info(`LoadBalancer Services get addresses in ${addressBlocks.join(' and ')}`);
}

/** For a cluster that stays, once the controller has been stopped. Its Services are pending again. */
export async function withdrawAddresses(world: World, api: Api, nodes: string[], blocks: string[]): Promise<void> {
  await forEach(world, nodes, (world, node) => holdAddresses(world, node, blocks, []));
  const { items } = await api.list<Service>(servicesPath, { signal: world.signal });
  const served = items.filter((service) => isOurs(service, blocks) && publishedAddresses(service).length > 0);
  await forEach(world, served, (world, { metadata: { namespace, name } }) =>
    publish(world, api, { metadata: { namespace, name } }, []),
  );
}
