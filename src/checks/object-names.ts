import { ApiError } from '../kube/api.ts';
import { resourcePath, type KindName } from '../kube/discovery.ts';
import { isUnauthorised, refOf, type ObjectRef } from '../kube/object-ref.ts';
import { subjectOf } from '../base/subject.ts';
import type { Manifest } from './file/manifest-files.ts';
import { Failure, type Step } from './step.ts';

/** An object as a step names it. The namespace is ignored for a kind that has none. */
export interface ObjectName {
  kind: KindName;
  namespace: string;
  name: string;
}

export function parseObjectName(text: string, { namespace }: Step): ObjectName {
  const [kind = '', name = ''] = text.split('/');
  return { kind, namespace, name };
}

export const nameOfManifest = ({ apiVersion, kind, metadata }: Manifest, step: Step): ObjectName => ({
  kind: { apiVersion, kind },
  namespace: metadata.namespace || step.namespace,
  name: metadata.name,
});

export async function resolveObject(step: Step, { kind, namespace, name }: ObjectName, signal: AbortSignal) {
  const resource = await step.kinds.resolve(kind, signal);
  return { resource, namespace: resource.namespaced ? namespace : undefined, name } satisfies ObjectRef;
}

/** As causes name it. */
export const subjectOfRef = ({ namespace, resource, name }: ObjectRef): string =>
  subjectOf(namespace, resource.kind, name);

/** The objects that a label selector selects now, by name. */
export async function listSelected(
  step: Step,
  { kind, selector }: { kind: string; selector: string },
  signal: AbortSignal,
): Promise<ObjectRef[]> {
  const resource = await step.kinds.resolve(kind, signal);
  const { items } = await step.target.api
    .list(resourcePath(resource, { namespace: step.namespace }), { signal, query: { labelSelector: selector } })
    .catch((error: unknown) => rethrowWithKind(step, kind, error, signal))
    .catch((error: unknown) => rethrowRefusal(error, `the selector ${selector}`));
  return items.map((item) => refOf(resource, item));
}

/** A 404 that names no object: the kind has gone since it was resolved. Resolving it again says how. */
export async function rethrowWithKind(step: Step, kind: KindName, error: unknown, signal: AbortSignal): Promise<never> {
  if (error instanceof ApiError && error.code === 404 && !error.isAbsent) {
    await step.kinds.refresh(signal);
    await step.kinds.resolve(kind, signal);
  }
  throw error;
}

/** For a request that changes something: a refusal is a failure, unless it says that we may not or cannot ask. */
export function rethrowRefusal(error: unknown, what: string): never {
  const isRefusal =
    error instanceof ApiError &&
    (error.message.includes('denied') || [400, 403, 409, 422].includes(error.code) || error.isAbsent) &&
    !isUnauthorised(error.message);
  if (!isRefusal) throw error;
  // That is all the server says of a JSON patch that does not apply.
  const hint = error.message.includes('an error in our request') ? '. Check that each path of the patch exists.' : '';
  throw new Failure(`${what} was refused: ${error.message}${hint}`);
}
