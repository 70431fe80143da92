import { linksTo, type Link } from '../analysers/problem.ts';
import type { FailedTest } from '../base/cause.ts';
import { controllersOf, writersOf } from '../history/controllers.ts';
import { objectWith } from '../history/lineage.ts';
import type { Ref } from '../history/objects.ts';
import { seenPods } from '../history/pods.ts';
import type { Span } from '../history/spans.ts';
import { isCustomKind } from '../kube/discovery.ts';
import type { Recording } from '../recording/recording.ts';
import type { Scene } from './scene.ts';

/** Something that failed. `until` is when it gave up. */
export interface Failure extends Span {
  name: string;
  /** `step`: of a checks file, or a `kindguard wait`. `wait`: only the audit log shows it, and a passing test may look the same. */
  sort: 'step' | 'test' | 'wait';
  /** What it was looking at, the most likely first. */
  objects: Ref[];
  links: Link[];
  test?: FailedTest;
  /** If it is known what it was looking at, and what it had written. */
  scene?: Scene;
}

/**
 * A pod's problems are its workload's, and a custom resource depends on its controller even where its status looks well. Of what an
 * operator writes, a test may await any field. So that an autoscaler has no metrics explains it only if it was about the status.
 */
export const linksToObjects = (recording: Recording, objects: Ref[], isAboutStatus: boolean): Link[] =>
  objects.flatMap((ref) => {
    const object = objectWith(recording, ref.uid);
    const isOfOperator = object && writersOf(recording, object).length > 0;
    return [
      ...linksTo(isOfOperator && !isAboutStatus ? 'polled' : 'waited', [ref], true),
      ...linksTo('waited', [seenPods(recording).get(ref.uid)?.workload]),
      ...linksTo(
        'controller',
        object && isCustomKind(object.resource) ? controllersOf(recording, object).workloads : [],
      ),
    ];
  });
