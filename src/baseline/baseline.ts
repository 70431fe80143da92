import * as z from 'zod/mini';

// A job reduced to what another run of it can be compared with. Times are milliseconds since the epoch.

export const baselineFormat = 1;

/** In bytes of JSON. A larger one is neither saved nor read. */
export const baselineLimit = 24 * 1024 * 1024;

export const longestText = 4096;

const text = z.string().check(z.maxLength(longestText));
const place = { resource: text, namespace: z.optional(text), name: z.optional(text) };

const baseline = z.object({
  format: z.literal(baselineFormat),
  commit: z.optional(z.string().check(z.regex(/^(?:[\da-f]{40}|[\da-f]{64})$/))),
  /** Those that passed. */
  tests: z.array(z.object({ name: text, start: z.number(), end: z.number(), namespace: z.optional(text) })),
  /** The job's own. */
  writes: z.array(z.object({ at: z.number(), verb: text, ...place, mutatedBy: z.optional(z.array(text)) })),
  /** Those of its writes that the server refused. */
  refusals: z.array(z.object({ at: z.number(), ...place, message: text })),
  /** What it waited for and did not see change. */
  waits: z.array(z.object(place)),
  objects: z.array(
    z.object({
      ...place,
      kind: text,
      /** `set` has the fields that changed, by path, and null for one that was removed. `workload` has written it. */
      versions: z.array(
        z.object({
          at: z.number(),
          workload: z.optional(text),
          set: z.record(text, z.nullable(z.union([text, z.number(), z.boolean()]))),
        }),
      ),
      gone: z.optional(z.object({ at: z.number(), workload: z.optional(text) })),
      /** What its controllers logged about it. */
      lines: z.array(z.object({ at: z.number(), text })),
    }),
  ),
  watches: z.array(z.object({ workload: text, resource: text })),
  /** All that was listed for the job, though it passed. */
  problems: z.array(z.object({ subject: text, reason: text, message: text })),
});

export type Baseline = z.infer<typeof baseline>;
export type ReducedObject = Baseline['objects'][number];
export type Write = Baseline['writes'][number];
export type Value = string | number | boolean;

/** It is someone else's file. Throws with the reason, as it would follow "no baseline:". */
export function parseBaseline(json: string): Baseline {
  if (json.length > baselineLimit) throw new Error('the saved one is too large');
  const data = ((): unknown => {
    try {
      return JSON.parse(json);
    } catch {
      return undefined;
    }
  })();
  const parsed = baseline.safeParse(data);
  if (parsed.success) return parsed.data;
  const { format } = (data ?? {}) as { format?: unknown };
  const isOther = typeof format === 'number' && format !== baselineFormat;
  throw new Error(
    isOther ? `the saved one has format ${format}, from another release of kindguard` : 'the saved one is damaged',
  );
}

/** A copy in which each string that is no name has been changed. */
export const mapBaselineTexts = (data: Baseline, change: (text: string) => string): Baseline => ({
  ...data,
  tests: data.tests.map((test) => ({ ...test, name: change(test.name) })),
  objects: data.objects.map((object) => ({
    ...object,
    versions: object.versions.map((version) => ({
      ...version,
      set: Object.fromEntries(Object.entries(version.set).map(([path, value]) => [path, mapValue(value, change)])),
    })),
    lines: object.lines.map((line) => ({ ...line, text: change(line.text) })),
  })),
  refusals: data.refusals.map((refusal) => ({ ...refusal, message: change(refusal.message) })),
  problems: data.problems.map((problem) => ({ ...problem, message: change(problem.message) })),
});

/** A long number may be a secret too. */
function mapValue(value: Value | null, change: (text: string) => string): Value | null {
  if (value === null || typeof value === 'boolean') return value;
  const changed = change(String(value));
  return changed === String(value) ? value : changed;
}

/** The same for names, and for field paths, which hold the keys of maps and the names of items. */
export function mapBaselineNames(data: Baseline, change: (name: string) => string): Baseline {
  const keys = new Set(['resource', 'namespace', 'name', 'kind', 'workload', 'subject']);
  const named = <T extends object>(fields: T): T =>
    Object.fromEntries(
      Object.entries(fields).map(([key, value]: [string, unknown]) => [
        key,
        keys.has(key) && typeof value === 'string' ? change(value) : value,
      ]),
    ) as T;
  // Its first key goes apart, so that what is hidden of a status leaves the spec to be compared.
  const pathOf = (path: string) => path.replaceAll(/^[^.]+|(?<=\.).+/gs, (part) => change(part));
  return {
    ...data,
    tests: data.tests.map(({ name, ...test }) => ({ name, ...named(test) })),
    writes: data.writes.map((write) => ({ ...named(write), mutatedBy: write.mutatedBy?.map((each) => change(each)) })),
    refusals: data.refusals.map(named),
    waits: data.waits.map(named),
    objects: data.objects.map((object) => ({
      ...named(object),
      versions: object.versions.map((version) => ({
        ...named(version),
        set: Object.fromEntries(Object.entries(version.set).map(([path, value]) => [pathOf(path), value])),
      })),
      gone: object.gone && named(object.gone),
    })),
    watches: data.watches.map(named),
    problems: data.problems.map(named),
  };
}
