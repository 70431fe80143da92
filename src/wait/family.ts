import { expectedLabel, type KubeObject } from '../kube/objects.ts';

const named = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('/');

/** `[namespace/]kind/name`, as findings and causes name it. */
export const subjectOf = ({ kind = '', metadata }: KubeObject): string =>
  named(metadata.namespace, kind.toLowerCase(), metadata.name);

/** A static pod belongs to its node only on paper. */
export const controllerOf = ({ metadata }: KubeObject) =>
  metadata.ownerReferences?.find(({ controller, kind }) => controller && kind !== 'Node');

/** What each object belongs to. */
export class Family {
  readonly #byUid: Map<string | undefined, KubeObject>;
  readonly #bySubject: Map<string, KubeObject>;

  constructor(objects: KubeObject[]) {
    this.#byUid = new Map(objects.map((each) => [each.metadata.uid, each]));
    this.#bySubject = new Map(objects.map((each) => [subjectOf(each), each]));
  }

  /** Undefined if it has none, or that has gone or is of a kind that is not watched. */
  controllerOf(object: KubeObject): KubeObject | undefined {
    const reference = controllerOf(object);
    return reference && this.#byUid.get(reference.uid);
  }

  /** Whether the Helm release, given as `namespace/release/name`, has installed it or what it belongs to. */
  isOfRelease(object: KubeObject, release: string): boolean {
    return this.#ancestry(object, (each) => [...this.#ownersOf(each), ...this.#installersOf(each)]).some(
      ({ metadata: { annotations = {} } }) =>
        named(annotations['meta.helm.sh/release-namespace'], 'release', annotations['meta.helm.sh/release-name']) ===
        release,
    );
  }

  /** A test has marked it, its owner or its namespace as broken on purpose. */
  isExpected(object: KubeObject): boolean {
    const namespace = this.#bySubject.get(`namespace/${object.metadata.namespace}`);
    return [...this.#ancestry(object, (each) => this.#ownersOf(each)), namespace].some(
      (each) => each?.metadata.labels?.[expectedLabel] === 'true',
    );
  }

  #ancestry(object: KubeObject, parentsOf: (object: KubeObject) => KubeObject[]): KubeObject[] {
    const found = new Set([object]);
    for (const each of found) for (const parent of parentsOf(each)) found.add(parent);
    return [...found];
  }

  #ownersOf({ metadata: { ownerReferences = [] } }: KubeObject): KubeObject[] {
    return ownerReferences.flatMap(({ uid, kind }) => (kind === 'Node' ? [] : (this.#byUid.get(uid) ?? [])));
  }

  /** Flux labels what it installs. */
  #installersOf({ metadata: { labels = {} } }: KubeObject): KubeObject[] {
    return Object.entries({ helm: 'helmrelease', kustomize: 'kustomization' }).flatMap(([group, kind]) => {
      const [namespace, name] = ['namespace', 'name'].map((key) => labels[`${group}.toolkit.fluxcd.io/${key}`]);
      return this.#bySubject.get(named(namespace, kind, name)) ?? [];
    });
  }
}
