import { NotYet } from '../../base/poll.ts';
import { doesNotExist, labelOf, type ObjectRef } from '../../kube/object-ref.ts';
import { isWorkloadKind, readRollout, rolloutProblem, workloadKinds, type Rollout } from '../../kube/rollout.ts';
import { objectName } from '../file/fields.ts';
import { parseObjectName, resolveObject } from '../object-names.ts';
import { defineVerb, Failure, type Step } from '../step.ts';
import { eventually, insist } from '../waiting.ts';

export const rollout = defineVerb({
  summary: 'Waits until the rollout of `kind/name` is complete at its current generation, and its old pods are gone.',
  schema: objectName,
  waits: true,
  async run(name, step) {
    const { workload } = await eventually(step, async (signal) =>
      requireRollout(step, await resolveObject(step, parseObjectName(name, step), signal), signal),
    );
    if (workload.kind === 'DaemonSet' && !workload.status?.desiredNumberScheduled) {
      step.warn(`${name} fits no node, so it runs no pod. Check its nodeSelector, affinity and tolerations.`);
    }
  },
});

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
