import { metadataOnly, type Api } from '../kube/api.ts';
import { Discovery, qualifiedPlural, resourcePath, type Resource } from '../kube/discovery.ts';
import { selectorText, selects } from '../kube/label-selector.ts';
import type { KubeObject } from '../kube/objects.ts';
import { builtInSample } from './built-in-samples.ts';
import type { Webhook } from './configurations.ts';
import { whyNotConverted } from './conversion.ts';
import type { Probe } from './probe.ts';
import { covers, describeRules, isNamespace, labelsFor, type Operation } from './rules.ts';
import { objectSample, schemaSample, type Schema } from './schema-sample.ts';
import { Unproven } from './unproven.ts';

/** A probe, or the reason why a rule gives none. */
export type Candidate = Probe | { obstacle: string };

interface Search {
  api: Api;
  signal: AbortSignal;
  webhook: Webhook;
  /** The namespaces that the webhook's selector matches, the best for a probe first. */
  namespaces: string[];
}

const ways: [Operation, verb: string, subresource?: string][] = [
  ['CREATE', 'create'],
  ['UPDATE', 'patch'],
  ['DELETE', 'delete'],
  ['UPDATE', 'patch', 'status'],
  ['UPDATE', 'patch', 'scale'],
];

// A wildcard rule covers a hundred kinds, and these are the plainest to try.
const plainKinds = ['ConfigMap', 'Pod', 'Deployment', 'Namespace'];
const mostKinds = 4;

/** Requests that should reach the webhook, the likeliest first. Each is worked out only when it is asked for. */
export async function* generatedProbes(api: Api, webhook: Webhook, signal: AbortSignal): AsyncGenerator<Candidate> {
  const [resources, namespaces] = await Promise.all([
    admittedResources(api, signal),
    selectedNamespaces(api, webhook, signal),
  ]);
  const search = { api, signal, webhook, namespaces };
  const requests = ways.flatMap(([operation, verb, subresource]) =>
    resources
      .filter((resource) => resource.verbs.includes(verb) && covers(webhook, resource, operation, subresource))
      .slice(0, mostKinds)
      .map((resource): Probe => ({ operation, resource, subresource })),
  );
  if (requests.length === 0 && webhook.type === 'conversion') {
    // Discovery learns of a new CRD a moment later.
    if (webhook.rules?.[0]?.apiVersions?.length)
      throw new Unproven('registration', `${webhook.name} is not served yet`);
    yield { obstacle: whyNotConverted(webhook) };
  } else if (requests.length === 0) {
    yield { obstacle: `its rules (${describeRules(webhook)}) cover nothing that has a dry run` };
  }
  for (const request of requests) {
    if (request.resource.namespaced && namespaces.length === 0) {
      yield { obstacle: `no namespace matches its namespaceSelector (${selectorText(webhook.namespaceSelector)})` };
    } else if (request.operation === 'CREATE') {
      yield* await creations(search, request);
    } else {
      yield await onExistingObject(search, request);
    }
  }
}

// An aggregated server is left out: nothing guarantees that it honours a dry run.
async function admittedResources(api: Api, signal: AbortSignal): Promise<Resource[]> {
  const [{ resources }, { items: services }] = await Promise.all([
    new Discovery(api).refresh(signal),
    api.list<KubeObject & { spec: { group?: string; service?: object } }>(
      '/apis/apiregistration.k8s.io/v1/apiservices',
      { signal },
    ),
  ]);
  const aggregated = services.filter(({ spec }) => spec.service).map(({ spec }) => spec.group);
  const rank = ({ kind }: Resource) => (plainKinds.includes(kind) ? plainKinds.indexOf(kind) : plainKinds.length);
  return resources
    .filter(({ group }) => group !== 'admissionregistration.k8s.io' && !aggregated.includes(group))
    .toSorted((a, b) => rank(a) - rank(b));
}

async function selectedNamespaces(api: Api, webhook: Webhook, signal: AbortSignal): Promise<string[]> {
  const query = { labelSelector: selectorText(webhook.namespaceSelector) };
  const { items } = await api.list('/api/v1/namespaces', { signal, query });
  const rank = (name: string) => (name === 'default' ? 0 : name.startsWith('kube-') ? 2 : 1);
  return items
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name)
    .sort((a, b) => rank(a) - rank(b));
}

async function creations(search: Search, request: Probe): Promise<Probe[]> {
  const { resource } = request;
  const { objectSelector, namespaceSelector } = search.webhook;
  // For a Namespace, the namespaceSelector looks at the object itself.
  const labels = { ...labelsFor(objectSelector), ...(isNamespace(resource) ? labelsFor(namespaceSelector) : {}) };
  const metadata = { generateName: 'kindguard-probe-', labels };
  return (await samplesOf(search, resource)).map((sample) => ({
    ...request,
    namespace: search.namespaces[0],
    body: { ...sample, apiVersion: resource.apiVersion, kind: resource.kind, metadata },
  }));
}

async function samplesOf({ api, signal }: Search, resource: Resource): Promise<object[]> {
  const definition = await api.find<{ spec: { versions: { name: string; schema?: { openAPIV3Schema?: Schema } }[] } }>(
    `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${qualifiedPlural(resource)}`,
    { signal },
  );
  if (!definition) return [builtInSample(resource)];
  const schema = definition.spec.versions.find(({ name }) => name === resource.version)?.schema?.openAPIV3Schema ?? {};
  const least = objectSample(schema);
  const spec = schema.properties?.spec;
  // A webhook may count on a spec that the schema leaves optional. Without one, the object is likelier to be valid.
  return spec && !('spec' in least) ? [{ ...least, spec: schemaSample(spec) }, least] : [least];
}

async function onExistingObject({ api, signal, webhook, namespaces }: Search, request: Probe): Promise<Candidate> {
  const { resource, operation, subresource } = request;
  const { items } = await api.list(resourcePath(resource), { signal, headers: metadataOnly });
  const inScope = items.filter(({ metadata: { namespace, name, deletionTimestamp } }) => {
    const home = isNamespace(resource) ? name : namespace;
    return !deletionTimestamp && (home === undefined || namespaces.includes(home));
  });
  const selected = inScope.find(({ metadata }) => selects(webhook.objectSelector, metadata.labels));
  // An update also counts if the new object matches, so it can bring the labels with it.
  const object = selected ?? (operation === 'UPDATE' && !subresource ? inScope[0] : undefined);
  if (!object) return { obstacle: `no ${resource.kind} exists for its ${operation} rule` };
  const { namespace, name } = object.metadata;
  const body = selected ? {} : { metadata: { labels: labelsFor(webhook.objectSelector) } };
  return { ...request, namespace, name, body };
}
