import type { V1Namespace } from '@kubernetes/client-node';
import type { World } from '../../base/world.ts';
import type { Raw } from '../../kube/objects.ts';
import type { Target } from '../../kube/target.ts';
import { livesOf } from '../../recording/lives.ts';
import { recordingReader } from '../../recording/read-recording.ts';
import { watchedSource } from '../../recording/watched-source.ts';
import { factsOf, keptConditions, type Facts, type KeptCondition } from '../facts.ts';
import { partsOf } from '../trouble.ts';

export interface NamespaceState extends Facts {
  /** What holds up its deletion. */
  conditions: KeptCondition[];
}

export const namespaces = watchedSource({
  name: 'namespaces',
  locate: () => Promise.resolve('/api/v1/namespaces'),
  digest: (namespace: Raw<V1Namespace>, scope): NamespaceState => ({
    ...factsOf('Namespace', namespace),
    conditions: keptConditions(
      scope,
      namespace.status?.conditions?.filter(({ status }) => status === 'True'),
    ),
  }),
});

/** The names of all namespaces that there have been, as far as the cluster was recorded. */
export async function recordedNamespaces(world: World, target: Target): Promise<Set<string>> {
  const recording = await recordingReader(target, [namespaces])(world);
  return new Set(livesOf(recording, namespaces).map(({ first }) => partsOf(first.state.subject).name));
}
