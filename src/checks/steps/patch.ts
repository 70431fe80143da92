import * as z from 'zod';
import { uncancellable } from '../../base/world.ts';
import { doesNotExist, inNamespace, isSecret, labelOf, pathOf, type ObjectRef } from '../../kube/object-ref.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { isWorkloadKind } from '../../kube/rollout.ts';
import { anyMap, labelSelector, objectName, oneOf, text, textMeaning, together } from '../file/fields.ts';
import { mergePatch } from '../language/merge-patch.ts';
import { toJson, type Fields } from '../language/values.ts';
import { readDocument } from '../manifests.ts';
import { listSelected, parseObjectName, resolveObject, rethrowRefusal } from '../object-names.ts';
import { defineVerb, Failure, type Step } from '../step.ts';
import { once } from '../waiting.ts';
import { waitForRollout } from './rollout.ts';

const pointer = z.string().regex(/^(?:\/|$)/, 'must be a JSON pointer, such as /spec/replicas.');

const jsonPatch = z
  .array(
    z.strictObject({
      op: z.enum(['add', 'remove', 'replace', 'move', 'copy', 'test']).describe('What to do.'),
      path: pointer.describe('Where to do it, as a JSON pointer.'),
      from: pointer.optional().describe('The source of a `move` or a `copy`.'),
      value: z.unknown().optional().describe('The value to add, to replace with or to test for.'),
    }),
  )
  .min(1);

export const patchDocument = z.union([jsonPatch, anyMap]);

const patchForms = {
  merge: anyMap.optional().describe('A JSON merge patch: `null` removes a key, and a list is replaced whole.'),
  json: jsonPatch.optional().describe('A JSON patch: a list of operations.'),
  file: textMeaning({ is: 'patch' })
    .optional()
    .describe('A file with either: a list is a JSON patch, a map a merge patch.'),
};

const hasOnePatch = oneOf(['merge', 'json', 'file']);

export const patchRequest = z
  .strictObject({ of: objectName.describe('The object, as `kind/name`.'), ...patchForms })
  .check(hasOnePatch);

type Patch = Omit<z.infer<typeof patchRequest>, 'of'>;

export const patch = defineVerb({
  summary: 'Patches an object, or each that a selector selects.',
  schema: z
    .strictObject({
      of: objectName.optional().describe('The object, as `kind/name`.'),
      kind: text.optional().describe('With `selector`, in place of `of`: the objects of this kind that it selects.'),
      selector: labelSelector.optional().describe('A label selector. If it selects nothing, the step fails.'),
      ...patchForms,
      revert: z
        .boolean()
        .optional()
        .describe("Undoes the patch when the test ends, and waits for a workload's rollout."),
    })
    .check(hasOnePatch, oneOf(['of', 'kind']), ...together('kind', 'selector')),
  async run({ of, kind = '', selector = '', ...args }, step) {
    if (of) return patchObject(step, await resolveObject(step, parseObjectName(of, step), step.world.signal), args);
    const refs = await once(step, (signal) => listSelected(step, { kind, selector }, signal));
    if (refs.length === 0) {
      const { namespaced } = await step.kinds.resolve(kind, step.world.signal);
      throw new Failure(`there is no ${kind} with ${selector}${namespaced ? inNamespace(step.namespace) : ''}`);
    }
    for (const ref of refs) await patchObject(step, ref, args);
  },
});

async function patchObject(step: Step, ref: ObjectRef, args: Patch & { revert?: boolean }): Promise<void> {
  step.subjects = [ref];
  const before = await step.target.api.find<KubeObject>(pathOf(ref), { signal: step.world.signal });
  if (!before) throw new Failure(doesNotExist(ref));
  if (isSecret(before)) step.mask.hideSecretData(before);
  // A request that is cut off may still take effect, and then nothing would be there to undo it.
  const { signal } = args.revert ? uncancellable(step.world) : step.world;
  const after = await sendPatch(step, ref, args, { signal }).catch((error: unknown) =>
    rethrowRefusal(error, `the patch of ${labelOf(ref)}`),
  );
  const reverse = mergePatch(patchable(after), patchable(before));
  if (args.revert) step.undo((last) => revert(Object.assign(last, { within: step.within }), ref, reverse));
}

export function sendPatch(
  step: Step,
  ref: ObjectRef,
  { merge, json, file }: Patch,
  { signal, dryRun }: { signal: AbortSignal; dryRun?: 'All' },
): Promise<KubeObject> {
  const document = file === undefined ? (merge ?? json) : readDocument(step, file, patchDocument);
  if (isSecret(ref.resource)) {
    if (Array.isArray(document)) for (const { value } of document) step.mask.hideSecretValue(value);
    else step.mask.hideSecretData(document);
  }
  const query = { dryRun, fieldManager: 'kindguard', fieldValidation: 'Strict' };
  return step.target.api.patch(Array.isArray(document) ? 'json' : 'merge', pathOf(ref), {
    signal,
    query,
    body: toJson(document),
  });
}

async function revert(step: Step, ref: ObjectRef, merge: Fields): Promise<void> {
  const { signal } = step.world;
  step.subjects = [ref];
  if (!(await step.target.api.find(pathOf(ref), { signal }))) return;
  await sendPatch(step, ref, { merge }, { signal }).catch((error: unknown) =>
    rethrowRefusal(error, `the patch of ${labelOf(ref)}`),
  );
  if (isWorkloadKind(ref.resource.kind) && !step.cancel.aborted) await waitForRollout(step, ref);
}

/** Without what the server and controllers keep, which moves on whatever a patch does. */
function patchable(object: KubeObject): Fields {
  const { labels = {}, annotations = {}, finalizers, ownerReferences } = object.metadata;
  return {
    ...object,
    status: undefined,
    metadata: JSON.parse(toJson({ labels, annotations, finalizers, ownerReferences })) as unknown,
  };
}
