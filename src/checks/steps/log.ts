import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { readLogs } from '../../kube/logs.ts';
import { doesNotExist } from '../../kube/object-ref.ts';
import { listPods, podsOf, type Pod } from '../../kube/pods.ts';
import { objectName, oneOf, text, textKeys } from '../file/fields.ts';
import { textProblem } from '../language/text-match.ts';
import { nodesNamed } from '../nodes.ts';
import { parseObjectName, resolveObject } from '../object-names.ts';
import { defineVerb, type Step } from '../step.ts';
import { eventually, insist } from '../waiting.ts';

const schema = z
  .strictObject({
    selector: text.optional().describe('The pods, by a label selector. The log of every one must hold.'),
    of: objectName.optional().describe('A pod, or the pods of a workload or a Service, as `kind/name`.'),
    node: text.optional().describe('Only the pods on the nodes of this role, or on the node of this name.'),
    container: text.optional().describe("Default: all of a pod's containers, read as one log."),
    ...textKeys,
  })
  .check(oneOf(['selector', 'of']), oneOf(['contains', 'matches']));

export const log = defineVerb({
  summary: "Waits for text in pods' logs, including the run before a container's last restart.",
  schema,
  waits: true,
  async run(args, step) {
    const { container, node } = args;
    const nodes = node === undefined ? undefined : await nodesNamed(step, node);
    await eventually(step, async (signal) => {
      const all = await selectPods(args, step, signal);
      const pods = all.filter(({ spec }) => nodes?.includes(spec?.nodeName ?? '') ?? true);
      if (pods.length === 0) {
        throw new NotYet(
          `${args.of ?? args.selector} selects no pod in namespace ${step.namespace}${node ? ` on ${node}` : ''}`,
        );
      }
      const resource = await step.kinds.resolve('pods', signal);
      for (const pod of pods) {
        const { name, namespace } = pod.metadata;
        step.subjects = [{ resource, namespace, name }];
        const logs = await readLogs(step.target.api, pod, { container, signal });
        if (logs.length === 0)
          throw new NotYet(`no container${container ? ` named ${container}` : ''} has started in pod/${name}`);
        insist(textProblem(logs.map((each) => each.text).join('\n'), args), `the log of pod/${name}`);
      }
    });
  },
});

async function selectPods(
  { of, selector = '' }: z.infer<typeof schema>,
  step: Step,
  signal: AbortSignal,
): Promise<Pod[]> {
  if (of === undefined) return listPods(step.target.api, { namespace: step.namespace, selector }, signal);
  const ref = await resolveObject(step, parseObjectName(of, step), signal);
  const pods = await podsOf(step.target.api, ref, signal);
  if (!pods) throw new NotYet(doesNotExist(ref));
  return pods;
}
