import { messageOf } from '../base/errors.ts';
import { wording, type Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { DeadlineError, poll } from '../base/poll.ts';
import { suggest } from '../base/schema-problems.ts';
import { formatDuration } from '../base/time.ts';
import type { World } from '../base/world.ts';
import { ApiError } from '../kube/api.ts';
import { Discovery } from '../kube/discovery.ts';
import type { Target } from '../kube/target.ts';
import { counterKey, listWebhooks, type Webhook } from './configurations.ts';
import { conversionFailure, readConversion } from './conversion.ts';
import { proveAimedCall, proveCall, proveRoute, type AimedProbe } from './readiness.ts';
import { Unproven, UselessProbe } from './unproven.ts';
import { aimAt, placeObject, type UserProbe } from './user-probe.ts';

export type { ProbeReply, UserProbe } from './user-probe.ts';

export interface WebhookWait {
  /** Each is the name of a webhook, of its configuration or of a CRD. None means all admission webhooks. */
  names: string[];
  within: number;
  /** It replaces the generated probe of each webhook that it can reach, and must reach one. */
  probe?: UserProbe;
  /** The first proof that does not hold ends the wait, and `within` only bounds that one attempt. */
  once?: boolean;
}

interface Waiting {
  world: World;
  target: Target;
  within: number;
  once?: boolean;
  /** By `performance.now()`. */
  started: number;
  /** Proofs under way, by client configuration: the webhooks of one server share them. */
  routes: Map<string, Promise<string | undefined>>;
}

/** One finding a webhook. One that is not ready in time names the proof that did not hold. */
export async function waitForWebhooks(world: World, target: Target, wait: WebhookWait): Promise<Finding[]> {
  const { names, probe, within, once } = wait;
  const waiting: Waiting = { world, target, within, once, started: performance.now(), routes: new Map() };
  try {
    const webhooks = await until(waiting, ({ signal }) => select(target, names, signal));
    const aimed = probe && (await until(waiting, ({ signal }) => aim(target, webhooks, probe, signal)));
    return await Promise.all(
      webhooks.map((webhook) => waitForOne(waiting, webhook, subjectOf(webhook, webhooks), aimed?.get(webhook))),
    );
  } catch (error) {
    return [notReady(waiting, names.join(', ') || 'all webhooks', error)];
  }
}

async function waitForOne(waiting: Waiting, first: Webhook, subject: string, aimed?: AimedProbe): Promise<Finding> {
  // With several API servers, the counters must come from the one that got the probes.
  const target = { ...waiting.target, api: waiting.target.api.withOwnConnection() };
  let latest: Unproven | undefined;
  try {
    const evidence = await until(waiting, async (world) => {
      try {
        const webhook = await readAgain(target, first, world.signal);
        const route = await sharedRoute(waiting, world, webhook);
        return await (aimed ? proveAimedCall(world, target, webhook, aimed) : proveCall(world, target, webhook, route));
      } catch (thrown) {
        const error = conversionFailure(thrown) ?? thrown;
        // An attempt that the deadline cut short saw less than the one before it.
        if (!(error instanceof Unproven)) throw world.signal.aborted ? (latest ?? error) : error;
        if (world.signal.aborted && error.proof === latest?.proof) throw latest;
        if (error.proof !== latest?.proof) world.log.info(`${subject}: waiting for the ${error.message}`);
        latest = error;
        throw error;
      }
    });
    const waited = formatDuration(performance.now() - waiting.started);
    return { check: 'webhook', subject, outcome: 'pass', ...wording(`ready after ${waited}: ${evidence}`) };
  } catch (error) {
    return notReady(waiting, subject, error);
  }
}

function until<T>({ world, within, once, started }: Waiting, attempt: (world: World) => Promise<T>): Promise<T> {
  const left = Math.max(0, started + within - performance.now());
  return poll({ within: left, every: 250, signal: world.signal, isFatal: once ? () => true : isFatal }, (signal) =>
    attempt({ ...world, signal }),
  );
}

const isFatal = (error: unknown): boolean =>
  error instanceof UselessProbe || (error instanceof ApiError && (error.code === 401 || error.code === 403));

async function select({ api }: Target, names: string[], signal: AbortSignal): Promise<Webhook[]> {
  const admission = await listWebhooks(api, signal);
  const known = new Set(admission.flatMap(({ name, configuration }) => [name, configuration]));
  if (names.length === 0 && admission.length === 0)
    throw new Unproven('registration', 'no admission webhook is registered');
  if (names.length === 0) return admission;
  const selected = admission.filter((each) => names.includes(each.name) || names.includes(each.configuration));
  for (const name of new Set(names)) {
    const conversion = await readConversion(api, name, signal).catch((error: unknown) => {
      // Waiting for an admission webhook needs no right to read CRDs.
      if (!(known.has(name) && error instanceof ApiError && error.code === 403)) throw error;
    });
    if (conversion) selected.push(conversion);
    if (conversion || known.has(name)) continue;
    if (conversion === null) throw new Unproven('registration', `the CRD ${name} has no conversion webhook`);
    const remedy = known.size > 0 ? suggest(name, [...known]) : 'No admission webhook is registered.';
    throw new Unproven('registration', `no webhook, configuration or CRD is named "${name}". ${remedy}`);
  }
  return selected;
}

async function aim({ api }: Target, webhooks: Webhook[], user: UserProbe, signal: AbortSignal) {
  const placed = await placeObject(api, user, await new Discovery(api).resolve(user.object, signal), signal);
  const deniers = webhooks.map(({ name }) => name);
  const aimed = new Map<Webhook, AimedProbe>();
  const obstacles: string[] = [];
  for (const webhook of webhooks) {
    const probe = aimAt(webhook, placed);
    if ('obstacle' in probe) obstacles.push(probe.obstacle);
    else aimed.set(webhook, { probe, deniers, expect: user.expect });
  }
  if (aimed.size === 0) throw new UselessProbe(obstacles.join('\n'));
  return aimed;
}

// Its caBundle is often injected after it was registered.
async function readAgain({ api }: Target, webhook: Webhook, signal: AbortSignal): Promise<Webhook> {
  const current =
    webhook.type === 'conversion'
      ? await readConversion(api, webhook.name, signal)
      : (await listWebhooks(api, signal)).find(
          (each) => each.configuration === webhook.configuration && counterKey(each) === counterKey(webhook),
        );
  if (!current) throw new Unproven('registration', `it is no longer in ${webhook.configuration}`);
  return current;
}

function sharedRoute({ routes, target }: Waiting, world: World, webhook: Webhook): Promise<string | undefined> {
  const { service, ...rest } = webhook.clientConfig;
  const key = JSON.stringify([{ ...service, path: undefined }, rest]);
  const route = routes.get(key) ?? proveRoute(world, target, webhook).finally(() => routes.delete(key));
  routes.set(key, route);
  return route;
}

function subjectOf(webhook: Webhook, all: Webhook[]): string {
  const namesakes = all.filter((each) => each !== webhook && each.name === webhook.name);
  if (namesakes.length === 0) return webhook.name;
  const sameType = namesakes.some(({ type }) => type === webhook.type);
  return `${webhook.name} (${webhook.type}${sameType ? `, in ${webhook.configuration}` : ''})`;
}

function notReady({ world, within, once }: Waiting, subject: string, error: unknown): Finding {
  world.signal.throwIfAborted();
  const about = { check: 'webhook', subject };
  const thrown = error instanceof DeadlineError ? error.last : error;
  const last = conversionFailure(thrown) ?? thrown;
  if (last instanceof UselessProbe) {
    return { ...about, outcome: 'fail', ...wording(`the probe cannot reach it: ${last.message}`) };
  }
  if (last instanceof Unproven) {
    const advice = `${once ? '' : `Still so after ${formatDuration(within)}. `}${seeManual('a-webhook-is-not-ready')}`;
    return { ...about, outcome: 'fail', ...wording(last.message), advice: [advice] };
  }
  return { ...about, outcome: 'unknown', ...wording(`could not be proven: ${messageOf(last)}`) };
}
