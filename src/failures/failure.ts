import { linksTo, type Link } from '../analysers/problem.ts';
import type { Cause } from '../base/cause.ts';
import { controllersOf } from '../history/controllers.ts';
import { objectWith } from '../history/lineage.ts';
import type { Ref } from '../history/objects.ts';
import { seenPods } from '../history/pods.ts';
import type { Span } from '../history/spans.ts';
import { isCustomKind } from '../recording/entry-texts.ts';
import type { Recording } from '../recording/recording.ts';

/** Something that failed. `until` is when it gave up. */
export interface Failure extends Span, Pick<Cause, 'test'> {
  name: string;
  /** `step`: of a checks file, or a `kindguard wait`. `wait`: only the audit log shows it, and a passing test may look the same. */
  sort: 'step' | 'test' | 'wait';
  /** What it was looking at, the most likely first. */
  objects: Ref[];
  /** What else it depends on. */
  links?: Link[];
}

/** A pod's problems are its workload's, and a custom resource depends on its controller even where its status looks well. */
export function linksOf(recording: Recording, { objects, links = [] }: Failure): Link[] {
  const direct = objects.flatMap((ref): Link[] => {
    const object = objectWith(recording, ref.uid);
    const workload = seenPods(recording).get(ref.uid)?.workload;
    const controllers = object && isCustomKind(object.resource) ? controllersOf(recording, object).workloads : [];
    return [
      { type: 'waited', to: ref, withOwned: true },
      ...linksTo('waited', [workload]),
      ...linksTo('controller', controllers),
      ...linksTo('suspects', [ref, ...controllers], true),
    ];
  });
  return [...direct, ...links];
}
