import * as z from 'zod';
import { failsStep, fullText } from '../../base/finding.ts';
import { NotYet } from '../../base/poll.ts';
import { isSecret } from '../../kube/object-ref.ts';
import { subjectOf } from '../../base/subject.ts';
import { listWebhooks } from '../../webhooks/configurations.ts';
import { waitForWebhooks, type ProbeReply } from '../../webhooks/wait.ts';
import { needs, oneOf, text, textMeaning } from '../file/fields.ts';
import { celCondition } from '../language/cel.ts';
import { readDocument } from '../manifests.ts';
import { defineVerb, type Step } from '../step.ts';
import { holdFor, patience } from '../waiting.ts';

export const probeSchema = z.looseObject({ apiVersion: text, kind: text });

const schema = z
  .strictObject({
    name: text.describe('The name of a webhook, of its configuration, or of a CRD for its conversion webhook.'),
    probe: z
      .union([textMeaning({ is: 'probe' }), probeSchema])
      .optional()
      .describe("A file or an inline object, to send as a dry run. Default: one made from the webhook's rules."),
    denied: z
      .union([z.boolean(), text])
      .optional()
      .describe('The webhook denies the probe: `true`, or a part of its message.'),
    mutated: textMeaning({ is: 'cel', variable: 'object' })
      .optional()
      .describe('CEL over `object`, the probe as it was admitted.'),
  })
  .check(oneOf(['denied', 'mutated'], { required: false }), needs('denied', ['probe']), needs('mutated', ['probe']));

type Args = z.infer<typeof schema>;

export const webhook = defineVerb({
  summary: 'Waits until a webhook really answers. It takes the name of a webhook, a configuration or a CRD.',
  schema: z.union([text, schema]),
  waits: true,
  async run(given, step) {
    const args: Args = typeof given === 'string' ? { name: given } : given;
    const object = typeof args.probe === 'string' ? readDocument(step, args.probe, probeSchema) : args.probe;
    if (object && isSecret(object)) step.mask.hideSecretData(object);
    const probe = object && { object, namespace: step.namespace, expect: expectation(args, step) };
    const prove = async (wait: { within: number; once?: boolean }) => {
      const findings = await waitForWebhooks(step.world, step.target, {
        names: [args.name],
        ...wait,
        probe,
      });
      const bad = findings.filter(failsStep);
      const message = bad.map((finding) => `${finding.subject}: ${fullText(finding)}`).join('\n');
      if (bad.length === 0) return;
      step.related = await backendsOf(step, args.name);
      throw bad.some(({ outcome }) => outcome === 'fail') ? new NotYet(message) : new Error(message);
    };
    await prove({ within: patience(step) });
    // A whole proof takes many requests, so it has a deadline of its own, whatever is left of `holds`.
    await holdFor(step, () => prove({ within: 30_000, once: true }));
  },
});

/** The Services that the webhooks of that name are called at. What cannot be read quickly is left out. */
async function backendsOf({ target }: Step, name: string): Promise<string[]> {
  const webhooks = await listWebhooks(target.api, AbortSignal.timeout(1000)).catch(() => []);
  return webhooks
    .filter((each) => each.name === name || each.configuration === name)
    .flatMap(({ clientConfig: { service } }) => (service ? subjectOf(service.namespace, 'Service', service.name) : []));
}

function expectation({ denied, mutated }: Args, { scope }: Step) {
  if (denied === undefined && mutated === undefined) return undefined;
  const expression = mutated === undefined ? undefined : celCondition(mutated, 'object', scope);
  return (reply: ProbeReply): string | undefined => {
    if ('admitted' in reply) {
      return denied
        ? 'the probe was admitted'
        : expression?.(reply.admitted, { showValues: !isSecret(reply.admitted) });
    }
    if (!denied) return `the probe was denied: ${reply.denied}`;
    return denied === true || reply.denied.includes(denied)
      ? undefined
      : `the denial lacks "${denied}": ${reply.denied}`;
  };
}
