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

const sampleEvery = 3000;

/** Counters only rise, so sampling loses nothing but the exact time, and the last seconds of a deleted cluster. */
export const webhookFailures: Source<ServerFailures> = {
  name: 'webhook-failures',
  onlyFor: 'guards',
  open(api, notes) {
    const servers = new Map<string, ServerFailures>();
    async function sample(signal: AbortSignal): Promise<void> {
      const { server, webhooks } = await readAdmissionCounters(api, signal);
      const known = servers.get(String(server))?.webhooks ?? {};
      const risen = [...webhooks].filter(([key, counts]) =>
        failureKinds.some((kind) => counts[kind] > (known[key]?.[kind] ?? 0)),
      );
      const errors = risen.length > 0 ? await readCallErrors(api, signal) : undefined;
      const changes = risen.map(([key, { failed, skipped, errored }]) => {
        const lastError = errors?.get(nameIn(key)) ?? known[key]?.lastError;
        return [key, { failed, skipped, errored, lastError }] as const;
      });
      notes.all(servers.set(String(server), { server, webhooks: { ...known, ...Object.fromEntries(changes) } }));
    }
    // The metrics page has megabytes. Without webhooks it is read only at the start, for what a cluster has counted
    // already, and once after the last webhook has gone.
    let existed = true;
    return pollingReader(notes, sampleEvery, sample, async (signal) => {
      const before = existed;
      existed = (await listWebhooks(api, signal)).length > 0;
      return before || existed;
    });
  },
};
