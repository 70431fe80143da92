import { linksTo } from '../analysers/problem.ts';
import { standingFailures, type Finding } from '../base/finding.ts';
import { objectsCalled } from '../history/lineage.ts';
import { absent, type Ref } from '../history/objects.ts';
import { overlap, skew, type Span } from '../history/spans.ts';
import type { Recording } from '../recording/recording.ts';
import { linksToObjects, type Failure } from './failure.ts';

/** The failed tests of checks files, and each failed `kindguard wait`. */
export const failedSteps = (recording: Recording, findings: Finding[]): Failure[] =>
  standingFailures(findings).flatMap(({ subject: name, test }): Failure | [] => {
    if (!test) return [];
    const { since, until, subjects, applied = [] } = test;
    const objects = refsTo(recording, subjects, test);
    // A step often looks at what an operator should make of an object, such as a pod or a node's label, and not at the object.
    const links = [
      ...linksToObjects(recording, objects, true),
      ...linksTo('suspects', objects, true),
      ...linksTo('applied', refsTo(recording, applied, test), true),
    ];
    return { name, sort: 'step', since, until, objects, links };
  });

export const refsTo = (recording: Recording, subjects: string[], span: Span): Ref[] =>
  subjects.flatMap((subject) => [
    ...objectsCalled(recording, subject).flatMap((each) => (overlap(each, span, skew) ? each.ref : [])),
    absent(subject),
  ]);
