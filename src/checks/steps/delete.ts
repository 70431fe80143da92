import { existsSync } from 'node:fs';
import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { ApiError } from '../../kube/api.ts';
import { UnknownKindError } from '../../kube/discovery.ts';
import { labelOf, pathOf, whyStillThere, type ObjectRef } from '../../kube/object-ref.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { requirePossibleName } from '../absence.ts';
import { objectNamePattern, textMeaning } from '../file/fields.ts';
import { besideFile } from '../file/manifest-files.ts';
import { valueAt } from '../language/values.ts';
import { readManifests } from '../manifests.ts';
import {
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

export const remove = defineVerb({
  summary: 'Deletes `kind/name`, or the objects of a file, a folder or a kustomization, and waits until they are gone.',
  schema: z.union([
    deletionTarget,
    z.strictObject({
      of: deletionTarget.describe('`kind/name`, or a path to manifests.'),
      wait: z.boolean().optional().describe('`false` ends the step once the server has accepted the deletion.'),
    }),
  ]),
  async run(args, step) {
    const { of, wait = true } = typeof args === 'string' ? { of: args } : args;
    const names = await namesToDelete(step, of);
    const deleted = await once(step, (signal) => requestDeletions(step, names, signal));
    if (wait) await waitUntilGone(step, deleted);
  },
});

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
  // Only a warning: a clean-up also runs after a test that did not get to make its namespace.
  for (const namespace of namespaces) {
    if (deleted.some((each) => each.namespace === namespace) || names.some((each) => isNamespace(each, namespace)))
      continue;
    const doubt = await step.namespaces.doubtAbout(namespace, signal).catch(() => undefined);
    if (doubt) step.warn(doubt);
  }
  return deleted;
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
