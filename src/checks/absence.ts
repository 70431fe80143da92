import { ApiError } from '../kube/api.ts';
import { qualifiedPlural, type Resource } from '../kube/discovery.ts';
import { Failure, type Step } from './step.ts';

const subdomain = /^(?=.{1,253}$)[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;

/** That no such object was found says nothing if none can have the name. */
export async function requirePossibleName(step: Step, resource: Resource, name: string, signal: AbortSignal) {
  if (subdomain.test(name)) return;
  // Other kinds have rules of their own, and an aggregated API may have any.
  const definition = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${qualifiedPlural(resource)}`;
  const isStrict = ['', 'apps', 'batch'].includes(resource.group)
    ? resource.kind !== 'Event'
    : await step.target.api.find(definition, { signal }).catch((error: unknown) => {
        if (!(error instanceof ApiError && error.code === 403)) throw error;
      });
  if (!isStrict) return;
  throw new Failure(
    `no ${resource.kind} can be named "${name}": a name has lower-case letters and digits, with "-" and "." between them`,
  );
}
