import type { World } from '../base/world.ts';
import type { Target } from '../kube/target.ts';
import { judgeBackend, readBackend } from './backend.ts';
import { judgeCalls, makeCalls } from './calls.ts';
import type { Webhook } from './configurations.ts';
import { judgeConversions, makeConversions } from './conversion.ts';
import { generatedProbes } from './generated-probes.ts';
import { proveHandshake } from './handshake.ts';
import { callsInARow, denierOf, describeProbe, type Probe, type Reply } from './probe.ts';
import { Unproven, UselessProbe } from './unproven.ts';
import type { UserProbe } from './user-probe.ts';

/** The user's probe, for a webhook that it can reach. */
export interface AimedProbe extends Pick<UserProbe, 'expect'> {
  probe: Probe;
  /** The webhooks whose denial is the answer that was asked about. */
  deniers: string[];
}

/**
 * Proves the way from the API server to the webhook, up to a verified handshake, and says what held. It causes no
 * call, so the API server sees no probe until one should succeed. Undefined: there is no node to connect from.
 */
export async function proveRoute(world: World, target: Target, webhook: Webhook): Promise<string | undefined> {
  const { service, url = '', caBundle } = webhook.clientConfig;
  const backend = service && (await readBackend(target.api, service, world.signal));
  const addresses = backend ? judgeBackend(backend, service) : [addressOf(url)];
  const serverName = service ? `${service.name}.${service.namespace}.svc` : addressOf(url).host;
  const node = target.session?.nodes.find(({ role }) => role === 'control-plane');
  if (!node) return undefined;
  await Promise.all(addresses.map((address) => proveHandshake(world, node.name, { address, serverName, caBundle })));
  const handshake = 'a verified TLS handshake from the control plane';
  return backend?.rollouts.length ? `its complete rollout and ${handshake}` : handshake;
}

/** Says on what evidence the webhook is ready, or throws. `route` is what `proveRoute` gave. */
export async function proveCall(world: World, target: Target, webhook: Webhook, route?: string): Promise<string> {
  const obstacles = new Set<string>();
  for await (const probe of generatedProbes(target.api, webhook, world.signal)) {
    if ('obstacle' in probe) {
      obstacles.add(probe.obstacle);
      continue;
    }
    const { obstacle } = await tryProbe(world, target, webhook, probe);
    if (obstacle === undefined) return reached(probe);
    obstacles.add(obstacle);
  }
  const why = `No generated request can reach it; give it a probe:\n${[...obstacles].slice(0, 5).join('\n')}`;
  if (!route) throw new Error(`kindguard knows no node of this cluster to try a handshake from. ${why}`);
  return `no call was seen, so this rests on ${route}\n${why}`;
}

export async function proveAimedCall(world: World, target: Target, webhook: Webhook, aimed: AimedProbe) {
  const { obstacle, replies } = await tryProbe(world, target, webhook, aimed.probe);
  if (obstacle !== undefined) throw new UselessProbe(obstacle);
  const problem = replies.map((reply) => unexpected(reply, aimed)).find(Boolean);
  if (problem) throw new Unproven('call', problem);
  return reached(aimed.probe);
}

async function tryProbe(world: World, target: Target, webhook: Webhook, probe: Probe) {
  if (webhook.type === 'conversion') {
    const replies = await makeConversions(world, target, probe);
    return { replies, obstacle: judgeConversions(probe, replies) };
  }
  const calls = await makeCalls(world, target, webhook, probe);
  return { replies: calls.replies, obstacle: judgeCalls(webhook, calls) };
}

function unexpected(reply: Reply, { expect, deniers }: AimedProbe): string | undefined {
  if (!expect) return undefined;
  if ('admitted' in reply) return expect(reply);
  const { status, message } = reply.refused;
  if (deniers.includes(denierOf(reply) ?? '')) return expect({ denied: status.message ?? message });
  return `it answered, but something else refused the probe: ${message}`;
}

const reached = (probe: Probe): string => `it answered ${callsInARow} dry runs in a row (${describeProbe(probe)})`;

function addressOf(url: string) {
  const { hostname, port } = new URL(url);
  return { label: 'its url', host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 443) };
}
