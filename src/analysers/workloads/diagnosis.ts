import { namesakes } from '../../history/objects.ts';
import { containerSpecsOf, type SeenPod } from '../../history/pods.ts';
import type { Recording } from '../../recording/recording.ts';
import { linksTo, type Link, type Problem } from '../problem.ts';

/** What was wrong with one pod. Its workload's problem is made of these. */
export type Diagnosis = Omit<Problem, 'object' | 'since' | 'until'>;

export const specOf = (pod: SeenPod, container?: string) =>
  containerSpecsOf(pod.last.state).find(({ name }) => name === container);

/** The general diagnoses name a container only where that tells the reader something. */
export const inContainer = (pod: SeenPod, name: string): string =>
  containerSpecsOf(pod.last.state).length > 1
    ? ` in ${specOf(pod, name)?.isInit ? 'init container' : 'container'} ${name}`
    : '';

export const nodeNameOf = ({ last }: SeenPod): string | undefined => last.state.spec?.nodeName;

export const linkToNode = (recording: Recording, pod: SeenPod): Link[] =>
  linksTo('node', namesakes(recording, 'nodes', undefined, nodeNameOf(pod)));
