import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { ApiError } from '../../kube/api.ts';
import { resourcePath } from '../../kube/discovery.ts';
import { labelOf, pathOf, type ObjectRef } from '../../kube/object-ref.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { asOwnCalls } from '../../webhooks/own-calls.ts';
import { denialOf, denialProblem } from '../denial.ts';
import { manifests, oneOf, text } from '../file/fields.ts';
import type { Manifest } from '../file/manifest-files.ts';
import { mergePatch } from '../language/merge-patch.ts';
import { toJson } from '../language/values.ts';
import { readManifests } from '../manifests.ts';
import { nameOfManifest, parseObjectName, resolveObject, subjectOfRef, type ObjectName } from '../object-names.ts';
import { defineVerb, Failure, type Step } from '../step.ts';
import { eventually, insist } from '../waiting.ts';
import { applyObjects } from './apply.ts';
import { deletionTarget, namesToDelete } from './delete.ts';
import { patchRequest, sendPatch } from './patch.ts';

const schema = z
  .strictObject({
    apply: manifests.optional().describe('As the `apply` step. Every object must be denied.'),
    patch: patchRequest.optional().describe('As the `patch` step: `of`, and `merge`, `json` or `file`.'),
    delete: deletionTarget.optional().describe('`kind/name`, or a path to manifests.'),
    by: text.optional().describe('The webhook, policy or binding that denies it, or `PodSecurity`.'),
    message: text.optional().describe('A part of the message.'),
  })
  .check(oneOf(['apply', 'patch', 'delete']));

interface DryRun {
  name: ObjectName;
  send: (ref: ObjectRef, signal: AbortSignal) => Promise<unknown>;
}

export const denied = defineVerb({
  summary: 'Waits until a request, sent as a dry run, is denied. A broken webhook or policy is no denial.',
  schema,
  waits: true,
  async run(args, step) {
    const dryRuns = await dryRunsOf(args, step);
    let sent = 0;
    const attempt = async (signal: AbortSignal) => {
      for (const { name, send } of dryRuns) {
        const ref = await resolveObject(step, name, signal);
        step.related = [subjectOfRef(ref)];
        sent++;
        await insistOnDenial(send(ref, signal), labelOf(ref), args);
      }
    };
    // Counted around the whole wait: reading the counters takes far longer than an attempt.
    await asOwnCalls(
      step.world,
      step.target,
      () => sent,
      () => eventually(step, attempt),
    );
  },
});

async function insistOnDenial(request: Promise<unknown>, label: string, args: z.infer<typeof schema>): Promise<void> {
  const refusal = await request.then(
    () => new NotYet(`${label}: the request was allowed`),
    (error: unknown) => error,
  );
  if (!(refusal instanceof ApiError)) throw refusal;
  const denial = denialOf(refusal);
  if (!denial) throw new (refusal.isAbsent ? NotYet : Error)(`${label}: this is no denial: ${refusal.message}`);
  insist(denialProblem(denial, args), label);
}

async function dryRunsOf({ apply, patch, delete: doomed = '' }: z.infer<typeof schema>, step: Step): Promise<DryRun[]> {
  if (patch) {
    return [
      {
        name: parseObjectName(patch.of, step),
        send: (ref, signal) => sendPatch(step, ref, patch, { signal, dryRun: 'All' }),
      },
    ];
  }
  if (apply) {
    return (await readManifests(step, apply)).map((manifest) => ({
      name: nameOfManifest(manifest, step),
      send: (ref, signal) => tryToApply(step, ref, manifest, signal),
    }));
  }
  const send: DryRun['send'] = (ref, signal) =>
    step.target.api.send('DELETE', pathOf(ref), { signal, body: { dryRun: ['All'] } });
  return (await namesToDelete(step, doomed)).map((name) => ({ name, send }));
}

/** Not through kubectl, which leaves the webhook's name out of a denial whose reason is Invalid. */
async function tryToApply(step: Step, ref: ObjectRef, manifest: Manifest, signal: AbortSignal): Promise<unknown> {
  const { api } = step.target;
  const live = await api.find<KubeObject>(pathOf(ref), { signal });
  if (!live) {
    const query = { dryRun: 'All', fieldValidation: 'Strict' };
    return api.send('POST', resourcePath(ref.resource, { namespace: ref.namespace }), {
      signal,
      query,
      body: toJson(manifest),
    });
  }
  const last = JSON.parse(
    live.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'] ?? '{}',
  ) as unknown;
  // kubectl records these two whether or not the manifest has them.
  const metadata = { annotations: {}, ...manifest.metadata, ...(ref.namespace && { namespace: ref.namespace }) };
  const merge = mergePatch(last, { ...manifest, metadata }, live);
  return sendPatch(step, ref, { merge }, { signal, dryRun: 'All' }).catch(async (refusal: unknown) => {
    if (!(refusal instanceof ApiError && denialOf(refusal) && holdsList(merge))) throw refusal;
    // This patch replaces a list that kubectl may merge, so the denial may be for a change that nobody asked for.
    await applyObjects({ ...step, world: { ...step.world, signal } }, [manifest], ['--dry-run=server']).catch(
      (error: unknown) => {
        throw error instanceof Failure ? refusal : error;
      },
    );
  });
}

const holdsList = (value: unknown): boolean =>
  Array.isArray(value) || (typeof value === 'object' && value !== null && Object.values(value).some(holdsList));
