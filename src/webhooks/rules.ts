import type { Resource } from '../kube/discovery.ts';
import { requirementsOf, type Labels, type LabelSelector } from '../kube/label-selector.ts';
import type { Webhook } from './configurations.ts';

/** What can be sent as a dry run, the least intrusive first. CONNECT cannot. */
export const operations = ['CREATE', 'UPDATE', 'DELETE'] as const;
export type Operation = (typeof operations)[number];

/** https://github.com/kubernetes/apiserver/blob/master/pkg/admission/plugin/webhook/predicates/rules/rules.go */
export function covers(webhook: Webhook, resource: Resource, operation: Operation, subresource = ''): boolean {
  const has = (list: string[] | undefined, value: string) => list?.some((each) => fits(each, value)) ?? false;
  return (webhook.rules ?? []).some(
    (rule) =>
      has(rule.operations, operation) &&
      has(rule.apiGroups, resource.group) &&
      (webhook.matchPolicy === 'Equivalent' || has(rule.apiVersions, resource.version)) &&
      fits(rule.scope ?? '*', resource.namespaced ? 'Namespaced' : 'Cluster') &&
      rule.resources?.some((each) => {
        const [plural = '', part = ''] = each.split('/');
        return fits(plural, resource.plural) && fits(part, subresource);
      }),
  );
}

export function describeRules({ rules = [] }: Webhook): string {
  const described = rules.map(({ operations = [], apiGroups = [], resources = [] }) => {
    const groups = apiGroups.map((group) => group || 'core').join(', ');
    return `${operations.join(', ')} of ${resources.join(', ')} in ${groups}`;
  });
  return described.join('; ') || 'none';
}

/** The fewest labels that the selector matches, if any do. */
export function labelsFor(selector: LabelSelector | undefined): Labels {
  const requirements = requirementsOf(selector);
  const wanted = requirements.filter(({ operator }) => operator === 'In' || operator === 'Exists');
  const labels = wanted.map(({ key }) => {
    const own = requirements.filter((requirement) => requirement.key === key);
    const suits = (value: string) =>
      own.every(({ operator, values = [] }) => operator === 'Exists' || values.includes(value) === (operator === 'In'));
    return [key, own.flatMap(({ values = [] }) => values).find(suits) ?? 'kindguard-probe'] as const;
  });
  return Object.fromEntries(labels);
}

export const isNamespace = ({ group, plural }: Resource): boolean => group === '' && plural === 'namespaces';

const fits = (pattern: string, value: string): boolean => pattern === '*' || pattern === value;
