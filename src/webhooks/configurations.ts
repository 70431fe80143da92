import type { V1ValidatingWebhook } from '@kubernetes/client-node';
import type { Api } from '../kube/api.ts';
import { readLog } from '../kube/logs.ts';
import type { Json, KubeObject } from '../kube/objects.ts';
import { listPods } from '../kube/pods.ts';

const webhookTypes = ['mutating', 'validating'] as const;
export type WebhookType = (typeof webhookTypes)[number] | 'conversion';

/** One webhook. Both types of admission have the fields that matter here, and a CRD's conversion is given them. */
export interface Webhook extends Json<V1ValidatingWebhook> {
  type: WebhookType;
  configuration: string;
}

/** As the API server's counters tell webhooks apart: one name often serves both types. */
export const counterKey = ({ type, name }: Pick<Webhook, 'type' | 'name'>): string => `${type} ${name}`;

export const nameIn = (counterKey: string): string => counterKey.slice(counterKey.indexOf(' ') + 1);

export async function listWebhooks(api: Api, signal: AbortSignal): Promise<Webhook[]> {
  const lists = webhookTypes.map(async (type) => {
    const path = `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`;
    const { items } = await api.list<KubeObject & { webhooks?: Json<V1ValidatingWebhook>[] }>(path, { signal });
    return items.flatMap(({ metadata, webhooks = [] }) =>
      webhooks.map((webhook) => ({ ...webhook, type, configuration: metadata.name })),
    );
  });
  return (await Promise.all(lists)).flat();
}

/**
 * Why the latest failed call to a webhook failed. Under `failurePolicy: Ignore` only the API server's log says so.
 * It is extra evidence: where that log cannot be read, as on a managed cluster, there is none.
 */
export async function readCallErrors(api: Api, signal: AbortSignal): Promise<Map<string, string>> {
  try {
    const servers = { namespace: 'kube-system', selector: 'component=kube-apiserver' };
    const pods = await listPods(api, servers, AbortSignal.any([signal, AbortSignal.timeout(2000)]));
    const logs = pods.map((pod) => readLog(api, pod, { tailLines: 300, limitBytes: 1_000_000, within: 2000, signal }));
    return callErrorsIn((await Promise.all(logs)).join('\n'));
  } catch {
    return new Map();
  }
}

/** By the webhook's name. The API server words its log and its replies alike. */
export function callErrorsIn(text: string): Map<string, string> {
  const errors = text.matchAll(/failed calling webhook "([^"\s]+)": (?:failed to call webhook: )?(.{1,500})/g);
  return new Map(errors.map(([, name = '', reason = '']) => [name, reason]));
}
