import { messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { NotYet, poll, type PollOptions } from '../base/poll.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { proof, skippedProof } from '../kind/proofs/proof.ts';
import type { Api } from '../kube/api.ts';
import { whyUnwell } from '../kube/pod-health.ts';
import { containerStatuses, listPods } from '../kube/pods.ts';
import type { Session } from '../session/session.ts';
import type { InstalledRegistry } from './install.ts';
import { registryNamespace, schemesOf, type Scheme } from './layout.ts';
import { trustRegistry } from './node-hosts.ts';
import { whyPullFails } from './node-pull.ts';
import { storeImage } from './push.ts';

/** How long the registry may take to start. */
export type Patience = Pick<PollOptions, 'within' | 'from'>;

export interface RegistryCheckRequest extends InstalledRegistry {
  api: Api;
  session: Session;
  trust: boolean;
  /** An earlier use installed it. The nodes are then checked as they are, and not given the CA again. */
  isAdopted: boolean;
  patience: Patience;
}

// The registry has taken a push by then, so a node that is refused for longer will not recover.
const pullTime = 5000;

const help = seeManual('a-registry-check-fails');
const labels: Record<Scheme, string> = { http: 'HTTP', tls: 'TLS' };
const unknownAuthority = /unknown authority/;

const skipped = skippedProof('registry');

/** Pushes a generated image to each face of the registry, and pulls it on every node. */
export async function checkRegistry(world: World, request: RegistryCheckRequest): Promise<Finding[]> {
  const findings = await forEach(world, schemesOf(request.layout.ports), async (world, scheme) => {
    let image = '';
    const pushed = await proof(world, { check: 'registry', subject: `${labels[scheme]} push` }, help, async () => {
      image = await pushProbe(world, request, scheme);
      return `pushed ${image}`;
    });
    if (pushed.outcome !== 'pass') return [pushed];
    const pulls = await forEach(world, request.session.nodes, async (world, { name }) =>
      scheme === 'http' ? [await provePull(world, name, scheme, image)] : checkTls(world, request, name, image),
    );
    return [pushed, ...pulls.flat()];
  });
  return findings.flat();
}

// New content each time, so that no node has it already.
function pushProbe(world: World, { api, session, patience }: RegistryCheckRequest, scheme: Scheme): Promise<string> {
  const tag = `${scheme}-${Date.now()}`;
  const request = { name: `kindguard/check:${tag}`, tls: scheme === 'tls', source: { files: { check: tag } } };
  return poll({ ...patience, signal: world.signal }, async (signal) => {
    const pods = await listPods(api, { namespace: registryNamespace }, signal);
    if (!pods[0]) throw new NotYet("the registry's pod has not been created");
    if (!pods.flatMap(containerStatuses).find(({ name }) => name === scheme)?.state?.running)
      throw new NotYet(`the registry's pod is not running: ${whyUnwell(pods[0]) || 'Pending'}`);
    try {
      return (await storeImage({ ...world, signal }, session, request)).ref;
    } catch (error) {
      throw new NotYet(messageOf(error));
    }
  });
}

async function checkTls(world: World, request: RegistryCheckRequest, node: string, image: string): Promise<Finding[]> {
  const { layout, ca = '', trust, isAdopted } = request;
  const subject = `untrusted TLS pull on ${node}`;
  const untrusted =
    isAdopted && trust
      ? skipped(subject, 'the node was given the CA by an earlier use')
      : await proof(world, { check: 'registry', subject }, help, () =>
          poll({ within: pullTime, signal: world.signal }, async () => {
            const reason = await whyPullFails(world, node, image);
            if (reason && unknownAuthority.test(reason)) return 'refused for an unknown authority, as it must be';
            throw new NotYet(
              `${node} should refuse an unknown authority, but ${reason ? `said: ${reason}` : 'pulled the image'}`,
            );
          }),
        );
  if (!trust)
    return [untrusted, skipped(`TLS pull on ${node}`, 'registry_trust is false, so the node does not have the CA')];
  if (!isAdopted) await trustRegistry(world, node, layout, ca);
  return [untrusted, await provePull(world, node, 'tls', image)];
}

const provePull = (world: World, node: string, scheme: Scheme, image: string): Promise<Finding> =>
  proof(world, { check: 'registry', subject: `${labels[scheme]} pull on ${node}` }, help, () =>
    poll({ within: pullTime, signal: world.signal }, async () => {
      const reason = await whyPullFails(world, node, image);
      if (!reason) return `pulled ${image}`;
      const cause =
        unknownAuthority.test(reason) || reason.includes('ca.crt') ? "does not have the registry's CA" : 'cannot pull';
      throw new NotYet(`${node} ${cause}: ${reason}`);
    }),
  );
