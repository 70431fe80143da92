import { readAdmissionCounters } from '../../webhooks/admission-counters.ts';
import { listWebhooks, nameIn, readCallErrors } from '../../webhooks/configurations.ts';
import { failureKinds } from '../../webhooks/own-calls.ts';
import { pollingReader, type Source } from '../source.ts';

/** The calls that one API server has counted as failed, since it started. */
export interface ServerFailures {
  /** When it started. */
  server: number;
  /** By `counterKey`; only those with a failure. */
  webhooks: Record<string, { failed: number; skipped: number; errored?: number; lastError?: string }>;
}

/** The metrics page has megabytes, and takes the API server 0.1 s. Calls mostly fail right after a webhook is installed. */
const pace = { alert: 3000, calm: 15_000 };

/** Counters only rise, so sampling loses nothing but the exact time, and the last seconds of a deleted cluster. */
export const webhookFailures: Source<ServerFailures> = {
  name: 'webhook-failures',
  onlyFor: 'guards',
  open(api, notes) {
    const servers = new Map<string, ServerFailures>();
    let [sampledAt, alertUntil] = [0, 0];
    async function sample(signal: AbortSignal): Promise<void> {
      // A read that fails is tried again in the next round.
      sampledAt = 0;
      const { server, webhooks } = await readAdmissionCounters(api, signal);
      const known = servers.get(String(server))?.webhooks ?? {};
      const risen = [...webhooks].filter(([key, counts]) =>
        failureKinds.some((kind) => counts[kind] > (known[key]?.[kind] ?? 0)),
      );
      sampledAt = Date.now();
      if (risen.length > 0) alertUntil = sampledAt + pace.calm;
      const errors = risen.length > 0 ? await readCallErrors(api, signal) : undefined;
      const changes = risen.map(([key, { failed, skipped, errored }]) => {
        const lastError = errors?.get(nameIn(key)) ?? known[key]?.lastError;
        return [key, { failed, skipped, errored, lastError }] as const;
      });
      notes.all(servers.set(String(server), { server, webhooks: { ...known, ...Object.fromEntries(changes) } }));
    }
    // Without webhooks it is read only at the start, for what a cluster has counted already, and after the last has gone.
    let listed: string | undefined;
    return pollingReader(notes, pace.alert, sample, async (signal) => {
      const [before, webhooks] = [listed, await listWebhooks(api, signal)];
      listed = JSON.stringify(webhooks);
      if (listed !== before) alertUntil = Date.now() + pace.calm;
      const isDue = Date.now() < alertUntil || Date.now() - sampledAt >= pace.calm;
      return listed !== before || (webhooks.length > 0 && isDue);
    });
  },
};
