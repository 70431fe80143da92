import type { V1Node } from '@kubernetes/client-node';
import type { Raw } from '../../kube/objects.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, keptConditions, type Facts, type KeptCondition } from '../facts.ts';

export interface NodeState extends Facts {
  /** Those that are not as they should be. */
  conditions: KeptCondition[];
  cordoned?: boolean;
  /** Of its images, by tag. */
  names: string[];
}

export const nodes = explainingSource('nodes', '/api/v1/nodes', (node: Raw<V1Node>, scope): NodeState => {
  const { conditions = [], images = [] } = node.status ?? {};
  const bad = conditions.filter(({ type, status }) => (type === 'Ready' ? status !== 'True' : status === 'True'));
  return {
    ...factsOf('Node', node),
    conditions: keptConditions(scope, bad),
    cordoned: node.spec?.unschedulable,
    names: images.flatMap(({ names }) => (names ?? []).filter((name) => !name.includes('@'))).sort(),
  };
});
