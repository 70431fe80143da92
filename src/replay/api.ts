import { qualifiedPlural } from '../kube/discovery.ts';
import { fitsSelector } from '../kube/label-selector.ts';
import type { KubeObject } from '../kube/objects.ts';
import { connections, reviewFor } from './access-reviews.ts';
import { json, Refusal, type Answer, type ApiRequest } from './answer.ts';
import { discoveryAt } from './discovery.ts';
import { fieldFilter } from './field-selector.ts';
import { isOn, logOf } from './logs.ts';
import type { Kind, Snapshot } from './snapshot.ts';
import { metadataOnly, tableOf } from './tables/table.ts';

const resourcePath =
  /^\/(?:api|apis\/(?<group>[^/]+))\/(?<version>[^/]+)(?:\/namespaces\/(?<namespace>[^/]+)(?=\/(?!status$|finalize$)))?\/(?<plural>[^/]+)(?:\/(?<name>[^/]+)(?:\/(?<subresource>[^/]+).*)?)?$/;

/** What the API server would have said at that moment. It throws a Refusal for an error. */
export function answerTo(snapshot: Snapshot, request: ApiRequest): Answer {
  const { method, path, query } = request;
  const { group, version, namespace, plural, name, subresource = '' } = resourcePath.exec(path)?.groups ?? {};
  const review = reviewFor(request);
  if (review) return review;
  const replay = `this is a replay of the cluster at ${new Date(snapshot.at).toISOString()}`;
  if (connections.includes(subresource))
    throw new Refusal('Forbidden', `${replay}. Nothing runs in it, so ${subresource} cannot work`);
  if (method !== 'GET') throw new Refusal('Forbidden', `${replay}. It is read-only`);
  if (!plural) return plainAnswer(snapshot, path);

  const qualified = group ? `${plural}.${group}` : plural;
  const kind = snapshot.kinds.get(qualified);
  if (kind && kind.version !== version)
    throw new Refusal('NotFound', `${qualified} were recorded only as ${kind.apiVersion}`);
  if (!kind?.objects) throw new Refusal('NotFound', kind?.doubts[0] ?? `${qualified} were not recorded`);
  const within = kind.objects.filter(({ metadata }) => namespace === undefined || metadata.namespace === namespace);
  if (name === undefined) return { ...collection(snapshot, kind, within, request), warnings: kind.doubts };

  const object = within.find(({ metadata }) => metadata.name === name && (namespace ?? !kind.namespaced));
  if (!object) {
    const { answer } = new Refusal('NotFound', `${qualifiedPlural(kind)} "${name}" not found`, {
      name,
      group,
      kind: plural,
    });
    return { ...answer, warnings: kind.doubts };
  }
  if (qualified === 'pods' && subresource === 'log') return logOf(snapshot, object, query);
  if (subresource && subresource !== 'status')
    throw new Refusal('NotFound', `the subresource ${subresource} was not recorded`);
  return { ...json(shown(snapshot, kind, object, request)), warnings: kind.doubts };
}

function plainAnswer(snapshot: Snapshot, path: string): Answer {
  if (/^\/(?:healthz|livez|readyz)$/.test(path)) return { type: 'text/plain', body: 'ok' };
  // No schema is recorded. With empty ones, `kubectl apply` gets as far as the refusal that says why.
  if (path === '/openapi/v3') return json({ paths: {} });
  if (path === '/openapi/v2') return { type: 'application/octet-stream', body: '' };
  const found = discoveryAt(snapshot, path);
  if (!found) throw new Refusal('NotFound', `${path} was not recorded`);
  return json(found);
}

/** A server may ignore `limit`, and this one does. */
function collection(snapshot: Snapshot, kind: Kind, objects: KubeObject[], request: ApiRequest): Answer {
  const { query } = request;
  const labels = query.get('labelSelector') ?? '';
  const items = objects
    .filter(fieldFilter(kind, query.get('fieldSelector') ?? ''))
    .filter(({ metadata }) => fitsSelector(labels, metadata.labels));
  if (isOn(query, 'watch')) return watch(snapshot, kind, items, request);
  const form = formOf(request);
  const metadata = { resourceVersion: snapshot.resourceVersion };
  if (form === 'Table') return json({ ...tableOf(kind, items, snapshot.at, request), metadata });
  return form
    ? json({
        apiVersion: 'meta.k8s.io/v1',
        kind: `PartialObjectMetadataList`,
        metadata,
        items: items.map(metadataOnly),
      })
    : json({ apiVersion: kind.apiVersion, kind: `${kind.kind}List`, metadata, items });
}

/** It gives what there is to a client that has not listed it. */
function watch(snapshot: Snapshot, kind: Kind, objects: KubeObject[], request: ApiRequest): Answer {
  const { query } = request;
  const wantsMark = isOn(query, 'sendInitialEvents');
  const wantsAll = query.has('sendInitialEvents') ? wantsMark : !Number(query.get('resourceVersion'));
  const event = (type: string, object: unknown) => `${JSON.stringify({ type, object })}\n`;
  const events = wantsAll ? objects.map((object) => event('ADDED', shown(snapshot, kind, object, request))) : [];
  if (wantsMark) {
    const annotations = { 'k8s.io/initial-events-end': 'true' };
    const metadata = { name: '', resourceVersion: snapshot.resourceVersion, annotations };
    events.push(
      event('BOOKMARK', shown(snapshot, kind, { apiVersion: kind.apiVersion, kind: kind.kind, metadata }, request)),
    );
  }
  return { body: events.join(''), staysOpen: true };
}

function shown({ at }: Snapshot, kind: Kind, object: KubeObject, request: ApiRequest): object {
  const form = formOf(request);
  if (form !== 'Table') return form ? metadataOnly(object) : object;
  return { ...tableOf(kind, [object], at, request), metadata: { resourceVersion: object.metadata.resourceVersion } };
}

/** What the client would rather have than whole objects. */
const formOf = ({ accept }: ApiRequest): string | undefined => /;as=(Table|PartialObjectMetadata)/.exec(accept)?.[1];
