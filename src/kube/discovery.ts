import type { Api } from './api.ts';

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
    const lists = await Promise.all(['/api', '/apis'].map((path) => this.#api.get<Groups>(path, { signal, headers })));
    const catalogue = catalogueOf(lists);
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
  .join(',');

interface Groups {
  kind: string;
  items?: { metadata?: { name?: string }; versions?: GroupVersion[] }[];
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
    verbs?: string[];
  }[];
}

function catalogueOf(lists: Groups[]): Catalogue {
  if (lists.some(({ kind }) => kind !== 'APIGroupDiscoveryList')) {
    throw new Error('the server has no aggregated discovery, which needs Kubernetes 1.27 or later');
  }
  const catalogue: Catalogue = { resources: [], stale: [] };
  for (const { metadata, versions = [] } of lists.flatMap(({ items }) => items ?? [])) {
    const group = metadata?.name ?? '';
    for (const { version, freshness, resources = [] } of versions) {
      const apiVersion = group ? `${group}/${version}` : version;
      if (freshness === 'Stale') catalogue.stale.push(apiVersion);
      for (const { resource, responseKind, scope, singularResource, shortNames = [], verbs } of resources) {
        // An entry without a kind only holds subresources.
        if (!responseKind?.kind) continue;
        const names = { kind: responseKind.kind, plural: resource, singular: singularResource, shortNames };
        const namespaced = scope === 'Namespaced';
        catalogue.resources.push({ group, version, apiVersion, ...names, namespaced, verbs: verbs ?? [] });
      }
    }
  }
  return catalogue;
}
