import { sharedRun } from '../../base/shared-run.ts';
import { readAdmissionCounters } from '../../webhooks/admission-counters.ts';
import { listWebhooks, nameIn, readCallErrors } from '../../webhooks/configurations.ts';
import { failureKinds } from '../../webhooks/own-calls.ts';
import { catchUpAndNote } from '../readers.ts';
import { pollingReader, type Source } from '../source.ts';
import { requests } from './requests.ts';

/** The calls that one API server has counted as failed, since it started. */
export interface ServerFailures {
  /** When it started. */
  server: number;
  /** By `counterKey`; only those with a failure. */
  webhooks: Record<string, { failed: number; skipped: number; errored?: number; lastError?: string }>;
}

// The metrics page has megabytes, and costs the API server 0.1 s. The audit log tells when a call has failed, unless it was for a
// request of the cluster's own, or a matchCondition had an error.
const sampleEvery = { unaudited: 3000, audited: 30_000 };

/** Counters only rise, so sampling loses nothing but the exact time, and the last seconds of a deleted cluster. */
export const webhookFailures: Source<ServerFailures> = {
  name: 'webhook-failures',
  onlyFor: 'guards',
  open(api, notes, scope) {
    const servers = new Map<string, ServerFailures>();
    let sampledAt = 0;
    let hadWebhooks = true;
    let isAudited = false;
    scope.listen(requests, ({ type }) => (isAudited = type !== 'unreadable'));

    async function sample(signal: AbortSignal): Promise<void> {
      const { server, webhooks } = await readAdmissionCounters(api, signal);
      sampledAt = Date.now();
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

    async function isDue(signal: AbortSignal): Promise<boolean> {
      const webhooks = await listWebhooks(api, signal);
      const isLastRead = hadWebhooks;
      hadWebhooks = webhooks.length > 0;
      // Once for what a cluster has counted already, and once after the last webhook has gone.
      if (!hadWebhooks) return isLastRead;
      const isCovered = isAudited && !webhooks.some(({ matchConditions }) => matchConditions?.length);
      return !isCovered || Date.now() - sampledAt >= sampleEvery.audited;
    }

    const reader = pollingReader(notes, sampleEvery.unaudited, sample, isDue);
    function follow(signal: AbortSignal): Promise<void> {
      const readAgain = sharedRun(() => catchUpAndNote(reader, notes, signal));
      scope.hints.on('failed-call', () => void readAgain());
      return reader.follow(signal);
    }
    return { ...reader, follow };
  },
};
