import * as z from 'zod';
import { messageOf } from '../../base/errors.ts';
import { NotYet } from '../../base/poll.ts';
import { mebibyte } from '../../base/user-file.ts';
import { doesNotExist, refOf } from '../../kube/object-ref.ts';
import { listPods, podsOf, type Pod } from '../../kube/pods.ts';
import { objectName, oneOf, text, textKeys, whichPods } from '../file/fields.ts';
import { textProblem } from '../language/text-match.ts';
import { nodesNamed } from '../nodes.ts';
import { parseObjectName, resolveObject } from '../object-names.ts';
import { logLimit, readPodLog, unreadOnNode } from '../pod-log.ts';
import { defineVerb, type Step } from '../step.ts';
import { eventually, onAny } from '../waiting.ts';

const schema = z
  .strictObject({
    selector: text.optional().describe('The pods, by a label selector.'),
    of: objectName.optional().describe('A pod, or the pods of a workload or a Service, as `kind/name`.'),
    node: text.optional().describe('Only the pods on the nodes of this role, or on the node of this name.'),
    pods: whichPods.describe('Whether the logs of `all` of those pods must hold, or that of `any`. Default: `all`.'),
    container: text.optional().describe("Default: all of a pod's containers, read as one log."),
    ...textKeys,
  })
  .check(oneOf(['selector', 'of']), oneOf(['contains', 'matches']));

type Args = z.infer<typeof schema>;

export const log = defineVerb({
  summary: "Waits for text in pods' logs, including the run before a container's last restart.",
  schema,
  waits: true,
  async run(args, step) {
    const { node } = args;
    // By the pod's uid. What should be absent was still written when a restart or a rotation has taken it away.
    const written = new Map<string | undefined, string>();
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
      /** Throws for a log that does not hold, and returns an error for one that may not. */
      const judge = async (pod: Pod, signal: AbortSignal) => {
        const { name, uid } = pod.metadata;
        const { problem, doubt } = written.has(uid)
          ? { problem: written.get(uid) }
          : await judgeLog(step, pod, args, signal);
        if (problem && args.absent) written.set(uid, problem);
        if (problem) throw new NotYet(`the log of pod/${name}: ${problem}`);
        return doubt ? new Error(`part of the log of pod/${name} was not read: ${doubt}`) : undefined;
      };
      if (args.pods === 'any') {
        step.subjects = pods.map((pod) => refOf(resource, pod));
        const decided = new AbortController();
        const ask = async (pod: Pod) => {
          const doubt = await judge(pod, AbortSignal.any([signal, decided.signal]));
          if (doubt) throw doubt;
        };
        return onAny(pods.map(ask)).finally(() => decided.abort());
      }
      const doubts: Error[] = [];
      for (const pod of pods) {
        step.subjects = [refOf(resource, pod)];
        const doubt = await judge(pod, signal);
        if (doubt) doubts.push(doubt);
      }
      if (doubts[0]) throw doubts[0];
    });
  },
});

/** Neither for a log that holds. A doubt if the answer may lie in what was not read. */
async function judgeLog(
  { target: { api } }: Step,
  pod: Pod,
  args: Args,
  signal: AbortSignal,
): Promise<{ problem?: string; doubt?: string }> {
  const { container, matches, absent } = args;
  const request = { container, wanted: [args.contains ?? []].flat(), signal };
  const log = await readPodLog(api, pod, request);
  if (!log) {
    throw new NotYet(`no container${container ? ` named ${container}` : ''} has started in pod/${pod.metadata.name}`);
  }
  const contains = request.wanted.filter((text) => absent === true || !log.found.has(text));
  const problem = textProblem(log.text, { contains, matches, absent });
  const cut = log.isCut && matches ? [`"matches" reads the last ${logLimit / mebibyte} MiB of a container's log`] : [];
  if (absent) {
    const [earlier] = log.found;
    if (problem ?? earlier) return { problem: problem ?? `has ${JSON.stringify(earlier)}, which should be absent` };
    const onNode = await unreadOnNode(api, pod, request).catch((error: unknown) => [messageOf(error)]);
    return { doubt: [...log.unread, ...cut, ...onNode].join('; ') };
  }
  if (!problem) return {};
  if (cut[0]) return { doubt: `${cut[0]}, which ${problem}` };
  const unread = [...log.unread, ...(await unreadOnNode(api, pod, request).catch(() => []))];
  return { problem: [problem, ...unread.map((reason) => `Not read: ${reason}`)].join('\n') };
}

async function selectPods({ of, selector = '' }: Args, step: Step, signal: AbortSignal): Promise<Pod[]> {
  if (of === undefined) return listPods(step.target.api, { namespace: step.namespace, selector }, signal);
  const ref = await resolveObject(step, parseObjectName(of, step), signal);
  step.subjects = [ref];
  const pods = await podsOf(step.target.api, ref, signal);
  if (!pods) throw new NotYet(doesNotExist(ref));
  return pods;
}
