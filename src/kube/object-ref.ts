import { resourcePath, type Resource } from './discovery.ts';
import type { KubeObject } from './objects.ts';

/** An object whose kind the server knows. */
export interface ObjectRef {
  resource: Resource;
  namespace?: string;
  name: string;
}

export const refOf = (resource: Resource, { metadata: { namespace, name } }: KubeObject): ObjectRef => ({
  resource,
  namespace,
  name,
});

export const pathOf = (ref: ObjectRef): string => resourcePath(ref.resource, ref);

export const labelOf = ({ resource, name }: ObjectRef): string => `${resource.kind.toLowerCase()}/${name}`;

export const inNamespace = (namespace?: string): string => (namespace ? ` in namespace ${namespace}` : '');

export const doesNotExist = (ref: ObjectRef): string => `${labelOf(ref)} does not exist${inNamespace(ref.namespace)}`;

export const isSecret = ({ apiVersion, kind }: { apiVersion?: string; kind?: string }): boolean =>
  apiVersion === 'v1' && kind === 'Secret';

export const isUnauthorised = (message: string): boolean => /is forbidden: User ".*" cannot /.test(message);

/** Why an object that should be gone is not. */
export function whyStillThere({ metadata }: KubeObject): string {
  const held = metadata.finalizers?.length ? `, with the finalizers ${metadata.finalizers.join(', ')}` : '';
  return `${metadata.deletionTimestamp ? 'is still terminating' : 'is still there'}${held}`;
}
