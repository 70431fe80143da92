import type { Comparison } from '../baseline/comparison.ts';
import { differencesOfObject, differencesOfScene, type Differences } from '../baseline/differences.ts';
import { objectWith } from '../history/lineage.ts';
import type { Recording } from '../recording/recording.ts';
import type { Root } from './order.ts';

export function differencesOf(recording: Recording, comparison: Comparison, root: Root): Differences | undefined {
  const found = differencesAround(recording, comparison, root);
  if (!root.isUsual || root.failures.length === 0) return found;
  // As when a negative test provokes it, and then finds something else amiss.
  return { evidence: [], ...found, sentences: ['The last green run had that too', ...(found?.sentences ?? [])] };
}

/** What the object of a problem, or of its nearest victims, was asked to be; and else what the failed test saw. */
function differencesAround(recording: Recording, comparison: Comparison, { problem, victims, failures }: Root) {
  const { scene, test } = failures[0]?.failure ?? {};
  const { subject } = problem.object;
  const isAsserted = scene?.ref.uid === problem.object.uid;
  const chain = problem.reason === 'not-as-asserted' ? [] : [problem, ...victims.keys()].slice(0, isAsserted ? 1 : 3);
  for (const { object: ref, until } of chain) {
    const object = objectWith(recording, ref.uid);
    const found = object && differencesOfObject(comparison, object, until - 1, subject);
    if (found?.sentences.length) return found;
  }
  // That a problem kept the object from changing is no news.
  const isExplained = chain.length > 0 && !isAsserted;
  return scene && differencesOfScene(comparison, scene, { test: test?.name, subject, isExplained });
}
