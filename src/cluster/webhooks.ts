import type { V1ValidatingWebhook } from '@kubernetes/client-node';
import type { Api } from './api.ts';
import type { Json, KubeObject } from './objects.ts';

const webhookTypes = ['mutating', 'validating'] as const;
export type WebhookType = (typeof webhookTypes)[number];

/** One admission webhook. Both types have the fields that matter here. */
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
  const pods = '/api/v1/namespaces/kube-system/pods';
  const options = { signal, within: 2000 };
  try {
    const { items } = await api.list(pods, { ...options, query: { labelSelector: 'component=kube-apiserver' } });
    const query = { tailLines: 300, limitBytes: 1_000_000 };
    const logs = items.map(({ metadata }) => api.text('GET', `${pods}/${metadata.name}/log`, { ...options, query }));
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
