import { messageOf } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import type { Target } from '../kube/target.ts';
import { noCalls, type CallCounts } from './admission-counters.ts';
import { callErrorsIn, counterKey, readCallErrors, type Webhook } from './configurations.ts';
import { countOwnCalls } from './own-calls.ts';
import { callsInARow, denierOf, describeProbe, isServerTrouble, sendProbe, type Probe, type Reply } from './probe.ts';
import { failedCall, Unproven } from './unproven.ts';

/** What was seen of one probe, sent several times in a row. */
export interface Calls {
  probe: Probe;
  replies: Reply[];
  /** How the webhook's counters rose meanwhile, or why that is not known. */
  rise: CallCounts | { blind: string };
  /** From the API server's log, if a call failed and no reply says why. */
  loggedError?: string;
}

export async function makeCalls(world: World, target: Target, webhook: Webhook, probe: Probe): Promise<Calls> {
  const replies: Reply[] = [];
  let sent = 0;
  const send = async () => {
    while (sent < callsInARow && !replies.some(isServerTrouble)) {
      sent++;
      const started = performance.now();
      const reply = await sendProbe(target.api, probe, world.signal).catch((error: unknown) => {
        if (!world.signal.aborted) throw error;
        throw new Unproven('call', `a dry-run ${describeProbe(probe)} got no answer in time`);
      });
      replies.push(reply);
      // Under Ignore, a call that timed out looks like a slow success.
      if (performance.now() - started >= (webhook.timeoutSeconds ?? 10) * 1000) break;
    }
  };
  const counted = await countOwnCalls(world, target, () => sent, send);
  if ('blind' in counted) return { probe, replies, rise: { blind: messageOf(counted.blind) } };
  if (counted.before.server !== counted.after.server) return { probe, replies, rise: { blind: 'it was restarted' } };

  const before = counted.before.webhooks.get(counterKey(webhook)) ?? noCalls;
  const after = counted.after.webhooks.get(counterKey(webhook)) ?? noCalls;
  const rise = {
    answered: after.answered - before.answered,
    failed: after.failed - before.failed,
    skipped: after.skipped - before.skipped,
    errored: after.errored - before.errored,
    excluded: after.excluded - before.excluded,
  };
  const logged = rise.skipped > 0 ? await readCallErrors(target.api, world.signal) : undefined;
  return { probe, replies, rise, loggedError: logged?.get(webhook.name) };
}

/**
 * Returns nothing if each request reached the webhook, and the obstacle if this probe never can.
 * Throws if it should have and did not.
 */
export function judgeCalls(webhook: Webhook, { probe, replies, rise, loggedError }: Calls): string | undefined {
  const request = `a dry-run ${describeProbe(probe)}`;
  const refusals = replies.flatMap((reply) => ('refused' in reply ? [reply.refused] : []));
  const callError = callErrorsIn(refusals.map(({ message }) => message).join('\n')).get(webhook.name);
  const complete = replies.length === callsInARow;

  if (callError) throw failedCall(callError);
  if ('blind' in rise) {
    if (complete && replies.every((reply) => denierOf(reply) === webhook.name)) return undefined;
    throw new Error(`only the API server's counters can show that ${request} reached it: ${rise.blind}`);
  }
  if (rise.skipped > 0) throw failedCall(loggedError ?? 'failurePolicy: Ignore let the request through unseen');
  if (complete && rise.failed === 0 && rise.answered >= callsInARow) return undefined;

  const trouble = replies.find(isServerTrouble);
  if (trouble && 'refused' in trouble) throw new Unproven('call', `${request} failed: ${trouble.refused.message}`);
  if (rise.failed > 0) throw new Unproven('call', `${rise.failed} calls to it failed beside kindguard's own`);
  if (rise.errored > 0) {
    const said = refusals.find(({ message }) => message.includes('resulted in error'))?.message;
    const effect = said ?? 'failurePolicy: Ignore lets it through unseen';
    const remedy = 'Guard optional fields with has(), or give a probe that has them.';
    throw new Unproven('call', `its matchConditions have an error for ${request}: ${effect}\n${remedy}`);
  }
  if (rise.excluded >= replies.length) return `its matchConditions leave out ${request}`;
  if (rise.answered === 0 && refusals[0]) return `${request} is refused before it: ${refusals[0].message}`;
  // A new configuration takes a moment to come into force.
  throw new Unproven('call', `${rise.answered} of ${replies.length} dry runs (${describeProbe(probe)}) reached it`);
}
