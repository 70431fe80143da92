import { join, resolve } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { ExitError } from '../../base/process.ts';
import { isUnauthorised } from '../../kube/object-ref.ts';
import { kubectl } from '../../kube/target.ts';
import { noteApplied } from '../../session/applied.ts';
import { subjectOf } from '../../base/subject.ts';
import { manifests } from '../file/fields.ts';
import type { Manifest } from '../file/manifest-files.ts';
import { toJson } from '../language/values.ts';
import { readDeclared, type Declared } from '../manifests.ts';
import { defineVerb, Failure, type Step } from '../step.ts';
import { eventually } from '../waiting.ts';

export const apply = defineVerb({
  summary:
    'Applies a file, a folder, a kustomization, a download, an inline object, or a list of these, as kubectl does.',
  schema: manifests,
  async run(given, step) {
    const declared = await readDeclared(step, given);
    const objects = declared.map(({ object }) => object);
    notePlaces(step, declared);
    step.related = objects.flatMap((object) => subjectsOf(object, step.namespace));
    try {
      await eventually(step, (signal) => applyObjects({ ...step, world: { ...step.world, signal } }, objects));
    } catch (error) {
      // A denial gives its own reason, and what the object's pods are doing meanwhile is not it.
      if (messageOf(error).includes('denied the request')) step.related = [];
      throw error;
    }
    for (const subject of step.related) step.applied.add(subject);
    // A kind has to be seen while it is there, for its removal to be told from a misspelling.
    if (objects.some(({ kind }) => kind === 'CustomResourceDefinition')) await step.kinds.refresh(step.world.signal);
  },
});

/** Whether its kind has a namespace is not known before its CRD is there. */
const subjectsOf = ({ kind, metadata }: Manifest, namespace: string): string[] =>
  [metadata.namespace || namespace, undefined].map((each) => subjectOf(each, kind, metadata.name));

/** So that a cause can be annotated where its object is declared. */
function notePlaces({ target: { session }, namespace }: Step, declared: Declared[]): void {
  const applied = declared.flatMap(({ object: { kind, metadata }, place }) =>
    place?.file && metadata.name
      ? {
          subject: subjectOf(metadata.namespace || namespace, kind, metadata.name),
          file: resolve(place.file),
          line: place.line,
        }
      : [],
  );
  if (session) noteApplied(session, applied);
}

/** What passes by itself: a CRD or a namespace's service account that is on its way, or a server that is. */
const passing = new RegExp(
  [
    'no matches for kind|could not find the requested resource|serviceaccount "default" not found',
    'object has been modified|nable to connect to the server|connection to the server .* was refused',
    'failed to download openapi|get current server API group list|unable to handle the request',
  ].join('|'),
);

export async function applyObjects(step: Step, objects: Manifest[], flags: string[] = []): Promise<void> {
  const { world, target, namespace, scratch, within } = step;
  // kubectl refuses an object whose namespace differs from --namespace, and drops this one from a kind that has none.
  const placed = objects.map((each) => ({
    ...each,
    metadata: { ...each.metadata, namespace: each.metadata.namespace || namespace },
  }));
  const cache = `--cache-dir=${join(target.session?.folder ?? scratch, 'kubectl-cache')}`;
  try {
    const options = { input: placed.map(toJson).join('\n'), within: within + 15_000 };
    await kubectl(world, target, ['apply', cache, '--filename=-', ...flags], options);
  } catch (error) {
    if (!(error instanceof ExitError)) throw error;
    const complaint = complaintOf(error.exit.stderr);
    // A large CRD does not fit into the annotation in which kubectl keeps what it applied.
    if (flags.length === 0 && complaint.includes('metadata.annotations: Too long')) {
      return applyObjects(step, objects, ['--server-side', '--force-conflicts']);
    }
    if (complaint.includes('failed calling webhook')) {
      throw new Failure(`${complaint}\nTo wait until the webhook answers, put a "webhook" step before this one.`);
    }
    throw passing.test(complaint) || isUnauthorised(complaint) ? new Error(complaint) : new Failure(complaint);
  }
}

/** kubectl's errors, without its warnings and without the whole patch, which it repeats when that is refused. */
const complaintOf = (stderr: string): string =>
  stderr
    .replaceAll(/error when applying patch:\n.*\nto:\n.*\n.*\nfor: "STDIN": /g, '')
    .replaceAll(/(?:error when \w+|error validating|from server for:) "STDIN": |^(?:Warning: |[EW]\d{4} ).*\n/gm, '')
    .trim();
