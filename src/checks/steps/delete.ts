import { existsSync } from 'node:fs';
import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { listed } from '../../base/text.ts';
import { ApiError } from '../../kube/api.ts';
import { UnknownKindError } from '../../kube/discovery.ts';
import { labelOf, pathOf, whyStillThere, type ObjectRef } from '../../kube/object-ref.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { requirePossibleName } from '../absence.ts';
import { downloaded, labelSelector, objectNamePattern, oneOf, text, textMeaning, together } from '../file/fields.ts';
import { besideFile } from '../file/manifest-files.ts';
import { valueAt } from '../language/values.ts';
import { readManifests } from '../manifests.ts';
import {
  listSelected,
  nameOfManifest,
  parseObjectName,
  resolveObject,
  rethrowRefusal,
  rethrowWithKind,
  type ObjectName,
} from '../object-names.ts';
import { defineVerb, type Step } from '../step.ts';
import { eventually, once } from '../waiting.ts';

export const deletionTarget = textMeaning({ is: 'manifests or object' });

const schema = z
  .strictObject({
    of: deletionTarget.optional().describe('`kind/name`, or a path to manifests.'),
    kind: text.optional().describe('With `selector`, in place of `of`: the objects of this kind that it selects.'),
    selector: labelSelector.optional().describe('A label selector. It may select nothing.'),
    url: downloaded.shape.url.optional().describe('With `sha256`, in place of `of`: the objects of this download.'),
    sha256: downloaded.shape.sha256.optional().describe('The hash that the download must have.'),
    wait: z.boolean().optional().describe('`false` ends the step once the server has accepted the deletion.'),
  })
  .check(oneOf(['of', 'kind', 'url']), ...together('kind', 'selector'), ...together('url', 'sha256'));

export const remove = defineVerb({
  summary: 'Deletes `kind/name`, what a selector selects, or the objects of manifests, and waits until they are gone.',
  schema: z.union([deletionTarget, schema]),
  async run(given, step) {
    const args: z.infer<typeof schema> = typeof given === 'string' ? { of: given } : given;
    const { of, kind = '', selector = '', url, sha256 = '', wait = true } = args;
    const names = of
      ? await namesToDelete(step, of)
      : url
        ? (await readManifests(step, { url, sha256 })).map((manifest) => nameOfManifest(manifest, step))
        : await once(step, (signal) => namesSelected(step, kind, selector, signal));
    const deleted = await once(step, (signal) => requestDeletions(step, names, signal));
    if (wait) await waitUntilGone(step, deleted);
  },
});

async function namesSelected(step: Step, kind: string, selector: string, signal: AbortSignal): Promise<ObjectName[]> {
  try {
    const refs = await listSelected(step, { kind, selector }, signal);
    step.world.log.info(`${selector} selects ${listed(refs.map(labelOf), 10) || 'nothing'}`);
    if (refs.length === 0 && (await step.kinds.resolve(kind, signal)).namespaced)
      await warnOfNamespace(step, step.namespace, signal);
    return refs.map(({ resource, namespace = '', name }) => ({ kind: resource, namespace, name }));
  } catch (error) {
    if (error instanceof UnknownKindError && error.removed) return [];
    throw error;
  }
}

/** `deploy/web` could be a path too. It is one if it is there, or if it ends as a manifest's name does. */
export const namesObject = (folder: string, text: string): boolean =>
  objectNamePattern.test(text) && !/\.(?:ya?ml|json)$/.test(text) && !existsSync(besideFile(folder, text));

export async function namesToDelete(step: Step, text: string): Promise<ObjectName[]> {
  if (namesObject(step.folder, text)) return [parseObjectName(text, step)];
  return (await readManifests(step, text)).map((manifest) => nameOfManifest(manifest, step));
}

interface Deleted extends ObjectName {
  uid?: string;
}

/** One that is refused does not keep the others from going, since this is how tests clean up. */
async function requestDeletions(step: Step, names: ObjectName[], signal: AbortSignal): Promise<Deleted[]> {
  // A kind has to be seen while it is there, for its removal to be told from a misspelling.
  await step.kinds.refresh(signal);
  const deleted: Deleted[] = [];
  const errors: unknown[] = [];
  const namespaces = new Set<string>();
  // Custom resources come last in a file, and go first: their finalizers need the controller that precedes them.
  for (const name of names.toReversed()) {
    await unlessGone(step, name, signal, async (ref) => {
      if (typeof name.kind === 'string') await requirePossibleName(step, ref.resource, ref.name, signal);
      if (ref.namespace) namespaces.add(ref.namespace);
      deleted.push(await requestDeletion(step, ref, signal));
    }).catch((error: unknown) => errors.push(error));
  }
  if (errors.length > 0) throw errors[0];
  for (const namespace of namespaces) {
    if (deleted.some((each) => each.namespace === namespace) || names.some((each) => isNamespace(each, namespace)))
      continue;
    await warnOfNamespace(step, namespace, signal);
  }
  return deleted;
}

/** Only a warning: a clean-up also runs after a test that did not get to make its namespace. */
async function warnOfNamespace(step: Step, namespace: string, signal: AbortSignal): Promise<void> {
  const doubt = await step.namespaces.doubtAbout(namespace, signal).catch(() => undefined);
  if (doubt) step.warn(doubt);
}

const isNamespace = ({ kind, name }: ObjectName, namespace: string): boolean =>
  typeof kind === 'object' && kind.kind === 'Namespace' && name === namespace;

async function requestDeletion(step: Step, ref: ObjectRef, signal: AbortSignal): Promise<Deleted> {
  step.subjects = [ref];
  // Without a policy, the server leaves a Job's pods behind.
  const request = { signal, body: { propagationPolicy: 'Background' } };
  const reply = await step.target.api.send<unknown>('DELETE', pathOf(ref), request).catch((error: unknown) => {
    if (error instanceof ApiError && error.code === 404) throw error;
    return rethrowRefusal(error, `the deletion of ${labelOf(ref)}`);
  });
  // The reply is the object while it lasts, and a Status once it has gone.
  const uid = (valueAt(reply, ['metadata', 'uid']) ?? valueAt(reply, ['details', 'uid'])) as string | undefined;
  return { kind: ref.resource, namespace: ref.namespace ?? '', name: ref.name, uid };
}

async function waitUntilGone(step: Step, deleted: Deleted[]): Promise<void> {
  let remaining = deleted;
  await eventually(step, async (signal) => {
    const staying = [];
    for (const each of remaining) {
      const found = await unlessGone(step, each, signal, async (ref) => ({
        ref,
        object: await step.target.api.get<KubeObject>(pathOf(ref), { signal }),
      }));
      // A controller may make another of that name at once, as a StatefulSet does.
      if (found && (each.uid ?? found.object.metadata.uid) === found.object.metadata.uid)
        staying.push({ each, ...found });
    }
    remaining = staying.map(({ each }) => each);
    step.subjects = staying.map(({ ref }) => ref);
    if (staying.length > 0)
      throw new NotYet(staying.map(({ ref, object }) => `${labelOf(ref)} ${whyStillThere(object)}`).join('\n'));
  });
}

/** Undefined only if the server says that the object, or its whole kind, is gone. */
async function unlessGone<T>(
  step: Step,
  name: ObjectName,
  signal: AbortSignal,
  request: (ref: ObjectRef) => Promise<T>,
) {
  try {
    const ref = await resolveObject(step, name, signal);
    return await request(ref).catch((error: unknown) => rethrowWithKind(step, name.kind, error, signal));
  } catch (error) {
    if ((error instanceof ApiError && error.isAbsent) || (error instanceof UnknownKindError && error.removed))
      return undefined;
    throw error;
  }
}
