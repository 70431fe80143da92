import { ApiError, type Api } from '../kube/api.ts';
import { resourcePath, type Resource } from '../kube/discovery.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { Operation } from './rules.ts';

/** One request that should reach a webhook. It is only ever sent as a dry run. */
export interface Probe {
  operation: Operation;
  resource: Resource;
  namespace?: string;
  /** The existing object that is updated or deleted. */
  name?: string;
  subresource?: string;
  /** The object to create, or a merge patch. */
  body?: object;
}

export type Reply = { admitted: KubeObject } | { refused: ApiError };

export const callsInARow = 3;

// A webhook may take 30 s, and the API server says more about its silence than a deadline of ours could.
const within = 35_000;

export async function sendProbe(api: Api, probe: Probe, signal: AbortSignal): Promise<Reply> {
  const { operation, resource, subresource, body } = probe;
  const path = resourcePath(resource, probe) + (subresource ? `/${subresource}` : '');
  const options = { signal, within, query: { dryRun: 'All', fieldManager: 'kindguard' } };
  try {
    if (operation === 'CREATE') return { admitted: await api.send('POST', path, { ...options, body }) };
    if (operation === 'UPDATE') return { admitted: await api.patch('merge', path, { ...options, body }) };
    // A DELETE with a body has its parameters ignored, so it says "dry run" in both places.
    return { admitted: await api.send('DELETE', path, { ...options, body: { dryRun: ['All'] } }) };
  } catch (error) {
    if (error instanceof ApiError) return { refused: error };
    throw error;
  }
}

export function describeProbe({ operation, resource, namespace, name, subresource }: Probe): string {
  const object = [resource.kind, name].filter(Boolean).join(' ');
  const where = resource.namespaced && namespace ? ` in ${namespace}` : '';
  return `${operation} of ${subresource ? `the ${subresource} of ` : ''}${object}${where}`;
}

/** The name of the webhook that denied the request, if one did. */
export const denierOf = (reply: Reply): string | undefined =>
  'refused' in reply ? /admission webhook "([^"]+)" denied the request/.exec(reply.refused.message)?.[1] : undefined;

/** Trouble that says nothing about the probe, and may pass. A new namespace gets its ServiceAccount a moment later. */
export function isServerTrouble(reply: Reply): boolean {
  if (!('refused' in reply) || denierOf(reply)) return false;
  const { code, message } = reply.refused;
  return code >= 500 || code === 429 || message.includes('serviceaccount "default" not found');
}
