import { NotYet } from '../../base/poll.ts';
import { doesNotExist, labelOf, type ObjectRef } from '../../kube/object-ref.ts';
import { isPodReady } from '../../kube/pods.ts';
import { isWorkloadKind, readRollout, rolloutProblem, workloadKinds, type Rollout } from '../../kube/rollout.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import { objectName } from '../file/fields.ts';
import { parseObjectName, resolveObject } from '../object-names.ts';
import { defineVerb, Failure, type Step } from '../step.ts';
import { eventually, insist } from '../waiting.ts';

export const rollout = defineVerb({
  summary: 'Waits until the rollout of `kind/name` is complete at its current generation, and its old pods are gone.',
  schema: objectName,
  waits: true,
  async run(name, step) {
    const { workload } = await eventually(step, async (signal) => {
      const ref = await resolveObject(step, parseObjectName(name, step), signal);
      const found = await requireRollout(step, ref, signal);
      insist(unprovenPod(found), labelOf(ref));
      return found;
    });
    const { why } = readinessOf(workload);
    if (why) step.warn(`${name} ${why}. Check its nodeSelector, affinity and tolerations.`);
  },
});

/** A pod in a crash loop is Ready between two crashes, and the rollout is complete for as long. */
function unprovenPod({ pods }: Rollout): string | undefined {
  const now = Date.now();
  return pods.filter(isPodReady).flatMap((pod) => {
    const { why } = readinessOf({ ...pod, apiVersion: 'v1', kind: 'Pod' }, { now });
    return why ? `pod ${pod.metadata.name} ${why}` : [];
  })[0];
}

export const waitForRollout = (step: Step, ref: ObjectRef): Promise<Rollout> =>
  eventually(step, (signal) => requireRollout(step, ref, signal));

async function requireRollout(step: Step, ref: ObjectRef, signal: AbortSignal): Promise<Rollout> {
  const { resource, namespace = '', name } = ref;
  if (!isWorkloadKind(resource.kind) || resource.group !== 'apps') {
    throw new Failure(`only ${workloadKinds.join(', ')} have a rollout. For ${labelOf(ref)}, use an "object" step.`);
  }
  step.subjects = [ref];
  const found = await readRollout(step.target.api, { kind: resource.kind, namespace, name }, signal);
  if (!found) throw new NotYet(doesNotExist(ref));
  insist(rolloutProblem(found), labelOf(ref));
  return found;
}
