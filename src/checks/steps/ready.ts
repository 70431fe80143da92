import { failsStep, fullText } from '../../base/finding.ts';
import type { Log } from '../../base/world.ts';
import type { ObjectRef } from '../../kube/object-ref.ts';
import { partsOf } from '../../base/subject.ts';
import { waitUntilReady, type Waiting } from '../../wait/wait-until-ready.ts';
import { namespaceName, oneOrMore } from '../file/fields.ts';
import { defineVerb, Failure, type Step } from '../step.ts';
import { patience } from '../waiting.ts';

export const ready = defineVerb({
  summary:
    'Waits until everything in a namespace, or in a list of them, is as its spec asks, as `kindguard wait` does.',
  schema: oneOrMore(namespaceName),
  waits: true,
  async run(given, step) {
    const holds = step.cancel.aborted ? 0 : step.holds;
    await requireReady(step, { namespaces: [given].flat(), within: patience(step), holds });
  },
});

export async function requireReady(step: Step, waiting: Waiting): Promise<void> {
  const { world, target, progress, mask, location } = step;
  const log: Log = { ...world.log, info: (text) => progress.info(`line ${location.line}: ${mask.apply(text)}`) };
  const findings = await waitUntilReady({ ...world, log }, target, waiting);
  const failure = findings.find(failsStep);
  for (const { outcome, subject, message } of findings) {
    if (outcome === 'warn') step.warn(mask.apply(`${subject}: ${message}`));
    if (outcome === 'skipped') world.log.info(mask.apply(`not judged: ${subject}: ${message}`));
    if (outcome === 'pass') world.log.info(mask.apply(message));
  }
  if (!failure) return;

  const unready = failure.test?.subjects ?? [];
  step.related.push(...unready);
  step.subjects = await refsOf(step, unready.slice(0, 2));
  const text = failure.test ? fullText(failure) : `${failure.subject}: ${fullText(failure)}`;
  throw (step.lastSeen = failure.outcome === 'fail' ? new Failure(text) : new Error(text));
}

async function refsOf({ kinds }: Step, subjects: string[]): Promise<ObjectRef[]> {
  const signal = AbortSignal.timeout(1000);
  const refs = await Promise.allSettled(
    subjects.map(partsOf).map(async ({ kind, namespace, name }) => ({
      resource: await kinds.resolve(kind, signal),
      namespace,
      name,
    })),
  );
  return refs.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
}
