import pLimit from 'p-limit';
import * as z from 'zod/mini';
import type { KubeObject } from '../../kube/objects.ts';
import { neverGetsStatus } from '../../readiness/expectation.ts';
import { createNotes, type Notes, type Reader, type Scope, type Source } from '../../recording/source.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, kept, type Facts, type KeptCondition } from '../facts.ts';
import { fixedPhrase, quotesValues } from '../../kube/flux-phrases.ts';
import { definitions, type Definition } from './definition-source.ts';

/** Of a custom resource the journal keeps no spec, and of its status only this. */
export interface ResourceState extends Facts, Pick<Definition, 'group' | 'resource'> {
  conditions: KeptCondition[];
  /** Its `phase` or `state`. */
  phase?: string;
  hasStatus: boolean;
  /** Its controller has reported on an earlier generation, and not on this one. */
  isStale?: boolean;
  /** It is known never to get a status, though its CRD declares one. */
  isStatic?: boolean;
  finalizers?: string[];
}

/** A kind that could not be read has one entry, under its CRD's name. */
export type ResourceEntry = ResourceState | { unreadable: string };

// A webhook that does not answer must not hold up the other kinds.
const kindDeadline = 4000;

/** Watches the objects of every CRD, from the moment that it is served. */
export const customResources: Source<ResourceEntry> = {
  name: 'custom-resources',
  title: 'custom resources',
  onlyExplains: true,
  needs: [definitions],
  open(api, notes, scope) {
    const watches = new Map<
      string,
      { version: string; notes: Notes<ResourceState>; reader: Reader; stop: AbortController }
    >();
    let following: AbortSignal | undefined;
    scope.listen(definitions, (entry) => {
      if (entry.type !== 'seen' && entry.type !== 'gone') return;
      const definition = entry.type === 'seen' ? entry.data : undefined;
      const earlier = watches.get(entry.key);
      if (earlier?.version === definition?.version) return;
      earlier?.stop.abort();
      watches.delete(entry.key);
      if (!definition?.version) {
        earlier?.notes.all(new Map());
        earlier?.notes.readable();
        return;
      }
      const own = earlier?.notes ?? notesOfKind(notes, definition);
      const { group, version, resource } = definition;
      const source = explainingSource(
        resource,
        `/apis/${group}/${version}/${resource}`,
        (object: KubeObject) => resourceState(definition, object, scope),
        { mayLag: scope.isRecorder },
      );
      const watch = { version, notes: own, reader: source.open(api, own, scope), stop: new AbortController() };
      watches.set(entry.key, watch);
      if (following) void watch.reader.follow(AbortSignal.any([following, watch.stop.signal]));
    });
    return {
      async follow(signal) {
        following = signal;
        notes.readable();
        await Promise.all(
          [...watches.values()].map(({ reader, stop }) => reader.follow(AbortSignal.any([signal, stop.signal]))),
        );
      },
      async catchUp(signal) {
        await pLimit(16).map([...watches.values()], ({ reader, notes }) =>
          reader.catchUp(AbortSignal.any([signal, AbortSignal.timeout(kindDeadline)])).then(
            () => notes.readable(),
            (error: unknown) => notes.unreadable(error),
          ),
        );
      },
    };
  },
};

function notesOfKind(all: Notes<ResourceEntry>, { resource, group }: Definition): Notes<ResourceState> {
  const kind = `${resource}.${group}`;
  return createNotes((note) => {
    if (note.type === 'seen') all.seen(note.key, note.data, note.by);
    if (note.type === 'gone') all.gone(note.key, note.by);
    if (note.type === 'unreadable') all.seen(kind, { unreadable: note.reason });
    if (note.type === 'readable') all.gone(kind);
  });
}

// A status may have any shape, and what does not have the usual one is passed over.
const lenient = <Schema extends z.ZodMiniType>(schema: Schema) => z.catch(z.optional(schema), undefined);
const text = lenient(z.string());
const condition = z.object({
  type: z.string(),
  status: z.union([z.string(), z.boolean()]),
  reason: text,
  message: text,
  observedGeneration: lenient(z.number()),
});
const statusSchema = lenient(
  z.looseObject({
    conditions: lenient(z.array(lenient(condition))),
    phase: text,
    state: text,
    observedGeneration: lenient(z.number()),
  }),
);

const mostConditions = 20;

export function resourceState(
  { group, kind, resource }: Definition,
  object: KubeObject,
  scope: Pick<Scope, 'filter'>,
): ResourceState {
  const { generation = 0, deletionTimestamp, finalizers } = object.metadata;
  const status = statusSchema.parse((object as { status?: unknown }).status) ?? {};
  const conditions = (status.conditions ?? []).filter((each) => each !== undefined).slice(-mostConditions);
  const observed = status.observedGeneration ?? Math.max(0, ...conditions.map((each) => each.observedGeneration ?? 0));
  const keptMessage = (message?: string) => (quotesValues(`${group}/`) ? fixedPhrase(message) : kept(scope, message));
  return {
    ...factsOf(kind, object),
    group,
    resource,
    conditions: conditions.map(({ type, status, reason, message }) => ({
      type,
      status: String(status).replace(/^./, (letter) => letter.toUpperCase()),
      reason: kept(scope, reason),
      message: keptMessage(message),
    })),
    phase: kept(scope, status.phase ?? status.state),
    hasStatus: Object.keys(status).length > 0,
    isStale: (observed !== 0 && observed < generation) || undefined,
    isStatic: neverGetsStatus({ ...object, apiVersion: `${group}/`, kind }) || undefined,
    finalizers: deletionTimestamp ? finalizers : undefined,
  };
}
