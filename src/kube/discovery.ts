import type { V1APIResourceList } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { ApiError, type Api } from './api.ts';

/** One kind at one version, as the server serves it. */
export interface Resource {
  /** Empty for the core group. */
  group: string;
  version: string;
  apiVersion: string;
  kind: string;
  plural: string;
  singular: string;
  shortNames: string[];
  /** Such as `all`. */
  categories?: string[];
  namespaced: boolean;
  verbs: string[];
}

export interface Catalogue {
  /** In the server's order of preference: by group, then by version. */
  resources: Resource[];
  /** Group versions whose own server does not answer, so that their kinds may be missing. */
  stale: string[];
}

/** A name as kubectl takes it (`Deployment`, `deploy`, `deployments.apps`), or a manifest's own two fields. */
export type KindName = string | { apiVersion: string; kind: string };

/** The server answered, and does not serve the kind. */
export class UnknownKindError extends Error {
  /** The kind was served earlier and its CRD is gone now, so none of its objects exists. */
  readonly removed: boolean;

  constructor(message: string, removed: boolean) {
    super(message);
    this.removed = removed;
  }
}

/** The kinds of one cluster. It asks the server again when a name is not known, so a new CRD is found at once. */
export class Discovery {
  readonly #api: Api;
  readonly #everSeen = new Map<string, Resource>();
  #current: Resource[] = [];

  constructor(api: Api) {
    this.#api = api;
  }

  /** Throws an UnknownKindError for a kind that is not served, and any other error if the server cannot say. */
  async resolve(name: KindName, signal: AbortSignal): Promise<Resource> {
    const known = findResource(this.#current, name);
    if (known) return known;
    const { resources, stale } = await this.refresh(signal);
    const found = findResource(resources, name);
    if (found) return found;

    const wanted = typeof name === 'string' ? name : `${name.kind} of ${name.apiVersion}`;
    const earlier = findResource([...this.#everSeen.values()], name);
    if (earlier && !stale.includes(earlier.apiVersion)) {
      const definition = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${qualifiedPlural(earlier)}`;
      if (!(await this.#api.find(definition, { signal }))) {
        throw new UnknownKindError(`the CRD of "${wanted}" has been removed`, true);
      }
    }
    const hint =
      stale.length > 0 ? `These APIs do not answer: ${stale.join(', ')}` : 'Check its spelling, or install its CRD';
    throw new UnknownKindError(`the server does not know the kind "${wanted}". ${hint}.`, false);
  }

  /** Call it when a resolved path gives a 404 that names no object: the kind may have gone. */
  async refresh(signal: AbortSignal): Promise<Catalogue> {
    const headers = { accept: aggregatedFormats };
    const lists = await Promise.all(
      ['/api', '/apis'].map(async (path) => {
        const answer = await this.#api.get<Groups | Unaggregated>(path, { signal, headers });
        return answer.kind === 'APIGroupDiscoveryList' ? (answer.items ?? []) : aggregate(this.#api, answer, signal);
      }),
    );
    const catalogue = catalogueOf(lists.flat());
    this.#current = catalogue.resources;
    for (const resource of this.#current) this.#everSeen.set(`${resource.apiVersion}/${resource.plural}`, resource);
    return catalogue;
  }
}

/** Without a name, the collection; without a namespace, that of all namespaces. */
export function resourcePath(resource: Resource, { namespace, name }: { namespace?: string; name?: string } = {}) {
  const scope = resource.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  const collection = `/${resource.group ? 'apis' : 'api'}/${resource.apiVersion}${scope}/${resource.plural}`;
  return name === undefined ? collection : `${collection}/${encodeURIComponent(name)}`;
}

/** Such as `deployments.apps` or `pods`: one name for all versions of a kind. */
export const qualifiedPlural = ({ plural, group }: Resource): string => (group ? `${plural}.${group}` : plural);

// Not all of *.k8s.io: the Gateway API and volume snapshots are custom resources.
const builtInGroups = new Set(
  [
    ...['admissionregistration', 'apiextensions', 'apiregistration', 'authentication', 'authorization'],
    ...['certificates', 'coordination', 'discovery', 'events', 'flowcontrol.apiserver', 'internal.apiserver'],
    ...['networking', 'node', 'rbac.authorization', 'resource', 'scheduling', 'storage', 'storagemigration'],
  ].map((name) => `${name}.k8s.io`),
);

/** Whether the API server itself defines it. The group of a CRD must have a dot. */
export const isBuiltInGroup = (group: string): boolean => !group.includes('.') || builtInGroups.has(group);

/** Of a name such as `widgets.example.com`. */
export const isCustomKind = (resource: string): boolean => !isBuiltInGroup(resource.replace(/^[^.]*\.?/, ''));

export function findResource(resources: Resource[], name: KindName): Resource | undefined {
  if (typeof name !== 'string') {
    return resources.find(({ apiVersion, kind }) => apiVersion === name.apiVersion && kind === name.kind);
  }
  const [word = '', ...rest] = name.toLowerCase().split('.');
  const suffix = rest.join('.');
  const candidates = resources.filter(
    ({ group, version }) => !suffix || suffix === group || suffix === `${version}.${group}`,
  );
  return (
    candidates.find(({ plural, singular, kind }) => [plural, singular, kind.toLowerCase()].includes(word)) ??
    candidates.find(({ shortNames }) => shortNames.includes(word))
  );
}

// https://kubernetes.io/docs/concepts/overview/kubernetes-api/#aggregated-discovery
const aggregatedFormats = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

interface Groups {
  kind: 'APIGroupDiscoveryList';
  items?: Group[];
}

interface Group {
  metadata?: { name?: string };
  versions?: GroupVersion[];
}

interface GroupVersion {
  version: string;
  freshness?: string;
  resources?: {
    resource: string;
    responseKind?: { kind: string };
    scope: string;
    singularResource: string;
    shortNames?: string[];
    categories?: string[];
    verbs?: string[];
  }[];
}

/** The answers of a server before 1.27, which name the versions and not their kinds. */
type Unaggregated =
  | { kind: 'APIVersions'; versions: string[] }
  | { kind: 'APIGroupList'; groups: { name: string; versions: { version: string }[] }[] };

async function aggregate(api: Api, answer: Unaggregated, signal: AbortSignal): Promise<Group[]> {
  const groups =
    answer.kind === 'APIVersions'
      ? [{ name: '', versions: answer.versions.map((version) => ({ version })) }]
      : answer.groups;
  return pLimit(8).map(groups, async ({ name, versions }) => ({
    metadata: { name },
    versions: await Promise.all(versions.map(({ version }) => readGroupVersion(api, name, version, signal))),
  }));
}

async function readGroupVersion(api: Api, group: string, version: string, signal: AbortSignal): Promise<GroupVersion> {
  try {
    const path = group ? `/apis/${group}/${version}` : `/api/${version}`;
    const { resources } = await api.get<V1APIResourceList>(path, { signal, within: 5000 });
    return {
      version,
      resources: resources
        .filter(({ name }) => !name.includes('/'))
        .map(({ name, kind, namespaced, singularName, shortNames, categories, verbs }) => ({
          resource: name,
          responseKind: { kind },
          scope: namespaced ? 'Namespaced' : 'Cluster',
          singularResource: singularName || kind.toLowerCase(),
          shortNames,
          categories,
          verbs,
        })),
    };
  } catch (error) {
    signal.throwIfAborted();
    // With a 404, its last CRD has gone since the list was read.
    return { version, freshness: error instanceof ApiError && error.code === 404 ? 'Current' : 'Stale' };
  }
}

function catalogueOf(groups: Group[]): Catalogue {
  const catalogue: Catalogue = { resources: [], stale: [] };
  for (const { metadata, versions = [] } of groups) {
    const group = metadata?.name ?? '';
    for (const { version, freshness, resources = [] } of versions) {
      const apiVersion = group ? `${group}/${version}` : version;
      if (freshness === 'Stale') catalogue.stale.push(apiVersion);
      for (const { resource, responseKind, scope, singularResource, shortNames = [], categories, verbs } of resources) {
        // An entry without a kind only holds subresources.
        if (!responseKind?.kind) continue;
        const names = { kind: responseKind.kind, plural: resource, singular: singularResource, shortNames };
        const namespaced = scope === 'Namespaced';
        catalogue.resources.push({ group, version, apiVersion, ...names, categories, namespaced, verbs: verbs ?? [] });
      }
    }
  }
  return catalogue;
}
