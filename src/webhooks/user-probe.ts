import type { Api } from '../kube/api.ts';
import { resourcePath, type Resource } from '../kube/discovery.ts';
import { selectorText, selects } from '../kube/label-selector.ts';
import type { KubeObject, Metadata } from '../kube/objects.ts';
import type { Webhook } from './configurations.ts';
import { whyNotConverted } from './conversion.ts';
import type { Candidate } from './generated-probes.ts';
import { covers, describeRules, isNamespace, operations } from './rules.ts';

export interface ProbeObject {
  apiVersion: string;
  kind: string;
  metadata?: Partial<Metadata>;
}

/** A denial comes as the server's whole message. */
export type ProbeReply = { admitted: KubeObject } | { denied: string };

export interface UserProbe {
  object: ProbeObject;
  /** For an object that names none. Default: `default`. */
  namespace?: string;
  /** Says what is wrong with the reply, if anything is. It sees only replies that the webhook had a part in. */
  expect?: (reply: ProbeReply) => string | undefined;
}

/** The user's object, and what the cluster has to say about it. */
export interface PlacedObject {
  object: ProbeObject;
  resource: Resource;
  namespace?: string;
  /** What a namespaceSelector looks at. Undefined where none applies. */
  namespaceLabels?: Record<string, string>;
  exists: boolean;
}

export async function placeObject(
  api: Api,
  { object, namespace: fallback = 'default' }: UserProbe,
  resource: Resource,
  signal: AbortSignal,
): Promise<PlacedObject> {
  const { name, labels, namespace = fallback } = object.metadata ?? {};
  const exists = Boolean(name && (await api.find<KubeObject>(resourcePath(resource, { namespace, name }), { signal })));
  if (isNamespace(resource)) {
    return { object, resource, exists, namespaceLabels: { ...labels, 'kubernetes.io/metadata.name': name ?? '' } };
  }
  if (!resource.namespaced) return { object, resource, exists };
  const home = await api.get<KubeObject>(`/api/v1/namespaces/${encodeURIComponent(namespace)}`, { signal });
  return { object, resource, exists, namespace, namespaceLabels: home.metadata.labels ?? {} };
}

/** The request that takes the user's object to this webhook, or why none does. */
export function aimAt(webhook: Webhook, placed: PlacedObject): Candidate {
  const { object, resource, namespace, namespaceLabels, exists } = placed;
  const { name, labels } = object.metadata ?? {};
  const operation = operations.find((each) => covers(webhook, resource, each));
  if (!operation && webhook.type === 'conversion') return { obstacle: whyNotConverted(webhook) };
  if (!operation) return { obstacle: `its rules (${describeRules(webhook)}) do not cover a ${resource.kind}` };
  if (!selects(webhook.objectSelector, labels)) {
    return { obstacle: `the probe's labels do not match its objectSelector (${selectorText(webhook.objectSelector)})` };
  }
  if (namespaceLabels && !selects(webhook.namespaceSelector, namespaceLabels)) {
    const selector = selectorText(webhook.namespaceSelector);
    return { obstacle: `the namespace ${namespace ?? name ?? ''} does not match its namespaceSelector (${selector})` };
  }
  if (operation !== 'CREATE') {
    if (exists) return { operation, resource, namespace, name, body: object };
    return { obstacle: `its rule is for ${operation}, so the probe must name a ${resource.kind} that exists` };
  }
  const naming = name && !exists ? {} : { name: undefined, generateName: `${name ?? 'kindguard-probe'}-` };
  return { operation, resource, namespace, body: { ...object, metadata: { ...object.metadata, ...naming } } };
}
