import type { V1Role, V1RoleBinding } from '@kubernetes/client-node';
import type { Cause } from '../base/cause.ts';
import { namesakes, objectsOf, type Tracked } from '../history/objects.ts';
import type { Raw } from '../kube/objects.ts';
import type { Recording } from '../recording/recording.ts';
import { errorsOf } from './suspect.ts';

/** What RBAC has refused a service account. */
export interface Right {
  account: { namespace: string; name: string };
  verb: string;
  /** With its subresource, as a rule lists it. */
  resource: string;
  group: string;
  namespace?: string;
}

const refusal =
  /"system:serviceaccount:([^:]+):([^"]+)" cannot (\w+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?/;

export function lackedRight(cause: Cause): Right | undefined {
  const [match] = errorsOf(cause).flatMap((text) => {
    const found = refusal.exec(text.replaceAll('\\"', '"'));
    return found ? [found] : [];
  });
  if (!match) return undefined;
  const [, home = '', name = '', verb = '', resource = '', group = '', namespace] = match;
  return { account: { namespace: home, name }, verb, resource, group, namespace };
}

const rbac = 'rbac.authorization.k8s.io';

/** The account's roles that apply where it was refused. Those whose rules come nearest to the right are first. */
export function rolesOf(recording: Recording, { account, resource, group, namespace }: Right): Tracked[] {
  const bindings = [`clusterrolebindings.${rbac}`, `rolebindings.${rbac}`]
    .flatMap((kind) => objectsOf<Raw<V1RoleBinding>>(recording, kind))
    .filter((binding) => [undefined, namespace].includes(binding.namespace))
    .filter((binding) =>
      binding.last.state.subjects?.some(
        ({ kind, name, namespace = binding.namespace }) =>
          kind === 'ServiceAccount' && name === account.name && namespace === account.namespace,
      ),
    );
  const roles = bindings.flatMap(
    ({
      namespace,
      last: {
        state: { roleRef },
      },
    }) => {
      const home = roleRef.kind === 'Role' ? namespace : undefined;
      return namesakes<Raw<V1Role>>(recording, `${roleRef.kind.toLowerCase()}s.${rbac}`, home, roleRef.name).slice(-1);
    },
  );
  const nearness = ({ last }: Tracked<Raw<V1Role>>) => {
    const rules = last.state.rules?.filter(({ apiGroups }) => apiGroups?.includes(group)) ?? [];
    return rules.some(({ resources }) => resources?.includes(resource)) ? Number.MAX_SAFE_INTEGER : rules.length;
  };
  return [...new Set(roles)].sort((a, b) => nearness(b) - nearness(a));
}
