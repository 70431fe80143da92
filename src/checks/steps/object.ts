import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import type { Resource } from '../../kube/discovery.ts';
import { inNamespace, isSecret, refOf, whyStillThere } from '../../kube/object-ref.ts';
import type { Condition, KubeObject } from '../../kube/objects.ts';
import { subjectOf } from '../../base/subject.ts';
import { requirePossibleName } from '../absence.ts';
import { anyMap, excludes, needs, objectName, oneOf, text, textMeaning } from '../file/fields.ts';
import { celCondition } from '../language/cel.ts';
import { difference, matches } from '../language/match.ts';
import { valueAt } from '../language/values.ts';
import { holdsSecretData } from '../mask.ts';
import { parseObjectName } from '../object-names.ts';
import { watchUntil, type Selection } from '../selection.ts';
import { defineVerb, type Step } from '../step.ts';

// What comes from env is text.
const digits = z.string().regex(/^\d+$/, 'must be a whole number.').transform(Number);

// An unquoted True is a boolean to YAML.
const status = z.union([text, z.boolean()]);

const condition = z.union([
  status,
  z.null(),
  z.strictObject({
    status: status.optional().describe("`'True'`, `'False'` or `Unknown`."),
    reason: text.optional().describe('The whole reason.'),
    message: text.optional().describe('A part of the message.'),
  }),
]);

const schema = z
  .strictObject({
    of: objectName.optional().describe('One object, as `kind/name`.'),
    kind: text.optional().describe('All objects of this kind, or those that `selector` selects. Every one must hold.'),
    selector: text.optional().describe('A label selector, as kubectl takes it.'),
    match: anyMap.optional().describe('A subset of the object. Lists match in any order; `null` means no such key.'),
    expr: textMeaning({ is: 'cel', variable: 'object' }).optional().describe('CEL over `object`.'),
    conditions: z
      .record(z.string(), condition)
      .optional()
      .describe("By type: a status such as `'True'`, `{ status, reason, message }`, or `null` for no such condition."),
    count: z
      .union([z.int().min(0), digits])
      .optional()
      .describe('How many objects are selected. Default: at least one.'),
    absent: z.boolean().optional().describe('Nothing is selected.'),
  })
  .check(
    oneOf(['of', 'kind']),
    needs('selector', ['kind']),
    excludes('absent', ['match', 'expr', 'conditions', 'count']),
  );

type Args = z.infer<typeof schema>;

export const object = defineVerb({
  summary: 'Waits until objects exist and are as described. It watches, so it sees a state that lasts only a moment.',
  schema,
  waits: true,
  saves: 'object',
  run(args, step) {
    const { of, kind = '', selector, match, expr, conditions = {} } = args;
    const selection: Selection = of ? parseObjectName(of, step) : { kind, selector, namespace: step.namespace };
    const expression = expr === undefined ? undefined : celCondition(expr, 'object', step.scope);
    // A change to one object leaves the verdicts on the others as they were.
    const verdicts = new WeakMap<KubeObject, string | undefined>();
    const problemOf = (each: KubeObject) => {
      if (verdicts.has(each)) return verdicts.get(each);
      const secret = isSecret(each);
      if (secret) step.mask.hideSecretData(match);
      const problem =
        (match && difference(match, each, secret ? holdsSecretData : undefined)) ??
        conditionsProblem(conditions, each) ??
        expression?.(each, { showValues: !secret });
      verdicts.set(each, problem);
      return problem;
    };

    return watchUntil(step, selection, async ({ resource, objects }, signal) => {
      const wrong = objects.filter((each) => problemOf(each) !== undefined);
      step.subjects = resource ? (wrong.length > 0 ? wrong : objects).map((each) => refOf(resource, each)) : [];
      if (resource && selection.name)
        step.related = [subjectOf(resource.namespaced ? step.namespace : undefined, resource.kind, selection.name)];
      const miscount = countProblem(args, objects, resource?.namespaced ? step.namespace : undefined);
      if (miscount) throw new NotYet(miscount);
      if (resource && objects.length === 0) await requireTellingAbsence(step, resource, selection, signal);
      const [first] = wrong;
      if (!first) return objects.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name))[0] ?? null;
      const share = objects.length > 1 ? ` (${wrong.length} of the ${objects.length} selected do not hold)` : '';
      throw new NotYet(`${label(first)}${share}: ${problemOf(first)}`);
    });
  },
});

async function requireTellingAbsence(step: Step, resource: Resource, { name }: Selection, signal: AbortSignal) {
  if (name !== undefined) await requirePossibleName(step, resource, name, signal);
  const doubt = resource.namespaced && (await step.namespaces.doubtAbout(step.namespace, signal));
  if (doubt) throw new Error(doubt);
}

const label = ({ kind = '', metadata }: KubeObject): string => `${kind.toLowerCase()}/${metadata.name}`;

function countProblem({ of, kind, selector, absent, count }: Args, objects: KubeObject[], namespace?: string) {
  const wanted = absent ? 0 : count;
  if (wanted === undefined ? objects.length > 0 : objects.length === wanted) return undefined;
  const [first] = objects;
  const selected = `${kind}${selector ? ` with ${selector}` : ''}${inNamespace(namespace)}`;
  if (!first) return of ? `${of} does not exist${inNamespace(namespace)}` : `there is no ${selected}`;
  const others = objects.length > 1 ? `, and ${objects.length - 1} more` : '';
  if (wanted === 0) return `${label(first)} ${whyStillThere(first)}${others}`;
  return `expected ${wanted} of ${of ?? selected}, and saw ${objects.length}: ${objects.slice(0, 10).map(label).join(', ')}`;
}

function conditionsProblem(expected: NonNullable<Args['conditions']>, object: KubeObject): string | undefined {
  const { generation = 0 } = object.metadata;
  for (const [type, given] of Object.entries(expected)) {
    const seen = conditionsOf(object).find((each) => each.type === type);
    const wanted = given === null ? undefined : conditionWanted(given);
    const { message = '', ...exact } = wanted ?? {};
    // A condition that its controller set for an earlier generation says nothing about this one.
    const isStale = (seen?.observedGeneration ?? generation) < generation;
    if (wanted ? seen && !isStale && matches(exact, seen) && (seen.message ?? '').includes(message) : !seen) continue;
    const age = isStale ? ` (of generation ${seen?.observedGeneration}, and the object is at ${generation})` : '';
    return `its condition ${type} differs (- expected, + seen)\n- ${conditionText(wanted)}\n+ ${conditionText(seen)}${age}`;
  }
  return undefined;
}

function conditionsOf(object: KubeObject): Condition[] {
  const { apiVersion, kind, metadata } = object;
  const listed = valueAt(object, ['status', 'conditions']);
  const conditions = Array.isArray(listed) ? (listed as Condition[]) : [];
  // A workload says for all of its conditions at once which generation they are of.
  if (apiVersion === 'apps/v1') {
    const observedGeneration = valueAt(object, ['status', 'observedGeneration']) as number | undefined;
    return conditions.map((each) => ({ observedGeneration, ...each }));
  }
  if (apiVersion !== 'v1' || kind !== 'Pod' || !metadata.deletionTimestamp) return conditions;
  // It has left its Services, while its status says Ready until its containers end. The deletion raised its generation.
  const unready = { status: 'False', reason: 'Terminating', message: 'the pod is being deleted' };
  return conditions.map((each) => ({
    ...each,
    observedGeneration: undefined,
    ...(each.type === 'Ready' && each.status === 'True' && unready),
  }));
}

function conditionWanted(given: NonNullable<z.infer<typeof condition>>): Partial<Condition> {
  const { status, ...rest } = typeof given === 'object' ? given : { status: given };
  if (status === undefined) return rest;
  return { ...rest, status: typeof status === 'string' ? status : status ? 'True' : 'False' };
}

function conditionText(condition?: Partial<Condition>): string {
  if (!condition) return '(missing)';
  const { status, reason, message } = condition;
  return JSON.stringify({ status, reason, message });
}
