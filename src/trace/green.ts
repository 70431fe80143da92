import { shortSubject, subjectOf } from '../base/subject.ts';
import type { Change, Step, Story } from '../base/trace.ts';
import type { Baseline, ReducedObject, Value, Write } from '../baseline/baseline.ts';
import { subjectOfReduced, type Comparison } from '../baseline/comparison.ts';
import { beforeLastStep } from '../failures/job-requests.ts';
import { writeOf } from '../baseline/reduce.ts';
import type { Span } from '../history/spans.ts';
import type { Run } from './runs.ts';

type Place = Pick<Write, 'resource' | 'namespace' | 'name'>;

const [mostSteps, mostFields] = [200, 60];

const verbs: Partial<Record<string, string>> = { create: 'created', change: 'changed', delete: 'deleted' };

/** What the last green run did in the same stretch. `places` are what the test of this run was concerned with. */
export function greenStretch(comparison: Comparison, run: Run, places: Place[]): Pick<Story, 'green' | 'notes'> {
  const { green } = comparison;
  const span = matchOf(comparison, run);
  if (!span) return { notes: [] };
  const isIn = ({ at }: { at: number }) => at >= span.since && at <= span.until;
  const homes = span.homes && new Set([...span.homes, undefined, ...places.map(({ namespace }) => namespace)]);
  const isHome = ({ namespace }: Place) => homes?.has(namespace) ?? true;
  const writes = green.writes.filter((each) => isIn(each) && isHome(each));
  const roles = new Set([...places, ...writes].map((each) => comparison.keyOf(each)));
  const objects = green.objects.filter(
    (object) =>
      (object.versions[0]?.at ?? Infinity) <= span.until &&
      (object.gone?.at ?? Infinity) >= span.since &&
      isHome(object) &&
      ([...object.versions, object.gone].some((each) => each?.workload && isIn(each)) ||
        roles.has(comparison.keyOf(object))),
  );
  const steps = [
    ...writes.slice(0, mostSteps + 1).map((write) => requestStep(green, write)),
    ...objects.slice(0, mostSteps).flatMap((object) => stepsOf(object, isIn)),
  ].sort((a, b) => a.at - b.at);
  return {
    green: { since: span.since, steps: steps.slice(0, mostSteps) },
    notes: steps.length > mostSteps ? [`Of the last green run, only the first ${mostSteps} steps are shown.`] : [],
  };
}

/** From the counterpart of its last step, or else the whole test. `homes` are its namespaces there, if they are known. */
function matchOf(comparison: Comparison, run: Run): (Span & { homes?: (string | undefined)[] }) | undefined {
  const writes = run.failure?.scene?.writes.map(writeOf) ?? [];
  if (writes.length > 0) {
    const stretch = comparison.stretchFor(run.test?.name, writes, beforeLastStep(writes));
    return stretch && { ...stretch, homes: [...stretch.namespaces.values()] };
  }
  const same = comparison.green.tests.find(({ name }) => name === run.test?.name);
  return same && { since: same.start, until: same.end, homes: same.namespace ? [same.namespace] : undefined };
}

function requestStep({ objects }: Baseline, { at, verb, resource, namespace, name = '*' }: Write): Step {
  const kind = objects.find((each) => each.resource === resource)?.kind ?? resource;
  return { at, type: 'write', text: `${verbs[verb] ?? verb} ${subjectOf(namespace, kind, name)}` };
}

function stepsOf(object: ReducedObject, isIn: (each: { at: number }) => boolean): Step[] {
  const { versions, gone, lines } = object;
  const about = subjectOfReduced(object);
  const by = (workload?: string) => (workload ? ` by ${shortSubject(workload)}` : '');
  const json = (value?: Value | null) => (value === undefined || value === null ? undefined : JSON.stringify(value));
  const fields = new Map<string, Value | null>();
  const changes = versions.flatMap(({ at, workload, set }, index): Step | [] => {
    const all = Object.entries(set);
    const changes = (isIn({ at }) ? all.slice(0, mostFields) : []).map(([path, value]): Change => {
      return { path, before: json(fields.get(path)), after: json(value) };
    });
    for (const [path, value] of all) fields.set(path, value);
    const more = all.length > mostFields ? ` (${mostFields} of ${all.length} fields are shown)` : '';
    // A baseline keeps no times, so this is all that it has of a deletion that waits.
    const what =
      index === 0 ? 'created' : 'metadata.deletionGracePeriodSeconds' in set ? 'marked for deletion' : 'changed';
    const text = `was ${what}${by(workload)}${more}`;
    return isIn({ at }) ? { at, type: 'change', about, text, changes } : [];
  });
  return [
    ...changes,
    ...(gone && isIn(gone) ? [gone] : []).map(({ at, workload }): Step => {
      return { at, type: 'change', about, text: `was removed${by(workload)}` };
    }),
    ...lines.filter(isIn).map(({ at, text }): Step => ({ at, type: 'log', about, text })),
  ];
}
