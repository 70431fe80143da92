import { relative } from 'node:path';
import type { Cause } from '../base/cause.ts';
import { only } from '../base/choice.ts';
import { partsOf } from '../base/subject.ts';
import { mebibyte, readUserFile } from '../base/user-file.ts';
import { withDeadline, type World } from '../base/world.ts';
import type { Recording } from '../recording/recording.ts';
import type { Applied } from '../session/applied.ts';
import { changesIn, culpritFor, type Change } from './changed-lines.ts';
import { templateOf } from './charts.ts';
import { cluesOf } from './clues.ts';
import { declares, lineOf } from './declarations.ts';
import { ownFrame } from './frames.ts';
import { originOf, type Origin } from './origins.ts';
import { documentsOf, outlineOf } from './outline.ts';
import { withCulprit } from './remedy.ts';
import { lackedRight, rolesOf } from './roles.ts';
import { withSources, type Place, type Sources } from './sources.ts';
import { suspectOf } from './suspect.ts';

const most = { causes: 10, time: 15_000, fileSize: 8 * mebibyte };

export interface Known {
  applied?: Applied[];
  /** The commit of the last green run. It is compared with in place of the pull request's base. */
  baselineCommit?: string;
}

/** Gives the first causes their place in the repository, where that is certain. It never throws. */
export async function locateCauses(
  world: World,
  causes: Cause[],
  recording: Recording,
  known: Known = {},
): Promise<Cause[]> {
  const { applied = [], baselineCommit } = known;
  const located = causes.map((cause): Cause => {
    const step = stepOf(applied, cause.subject);
    const template = templateOf(recording, cause.release, cause.subject);
    return {
      ...cause,
      template,
      ...(step && { file: relative('.', step.file), line: step.line ?? lineOnDisk(step.file, cause) }),
    };
  });
  if (causes.length === 0) return located;
  await withDeadline(world, most.time, (world) =>
    withSources(world, baselineCommit, async (sources) => {
      const search = { sources, recording, applied, changes: changesIn(sources.changes) };
      for (const [index, cause] of located.slice(0, most.causes).entries())
        located[index] = { ...cause, ...(await locate(search, cause)) };
    }),
  ).catch(() => undefined);
  return [...located];
}

// A kind without a namespace is noted with that of its step.
const stepOf = (applied: Applied[], subject: string): Applied | undefined =>
  applied.findLast(
    (each) => each.subject === subject || (!partsOf(subject).namespace && each.subject.endsWith(`/${subject}`)),
  );

/** An applied manifest need not be in any repository. */
function lineOnDisk(file: string, { subject, field }: Cause): number | undefined {
  try {
    const documents = documentsOf(outlineOf(readUserFile(file, file, most.fileSize)));
    const document = only(documents.filter((each) => declares(each, subject)));
    return document && lineOf(document, field);
  } catch {
    return undefined;
  }
}

interface Search {
  sources: Sources;
  recording: Recording;
  applied: Applied[];
  changes: Change[];
}

async function locate({ sources, recording, applied, changes }: Search, cause: Cause): Promise<Partial<Cause>> {
  const origins = new Map<string, Origin>();
  async function originFor(subject: string): Promise<Origin> {
    const step = stepOf(applied, subject);
    const appliedFrom = step && relative(sources.root, step.file);
    const origin =
      origins.get(subject) ?? (await originOf(sources, recording, subject, { release: cause.release, appliedFrom }));
    origins.set(subject, origin);
    return origin;
  }

  const suspect = suspectOf(recording, cause);
  for (const clue of changes.length > 0 ? cluesOf(recording, cause, suspect) : []) {
    const about = await Promise.all(clue.subjects.map(originFor));
    const culprit = culpritFor(sources, changes, clue, about, suspect.containers);
    if (culprit) return { ...withCulprit(cause, culprit), ...(await sources.shown(culprit.change)) };
  }

  const frame = await ownFrame(sources, recording, cause, suspect);
  if (frame) return sources.shown(frame);

  const right = lackedRight(cause);
  const roles = right ? rolesOf(recording, right) : [];
  // What is missing is declared nowhere, but what needs it names it.
  const field = cause.reason === 'missing-object' ? { value: partsOf(cause.subject).name } : cause.field;
  const declarers = [
    ...roles.map(({ ref }) => ({ subject: ref.subject, field: { value: right?.resource } })),
    ...suspect.subjects.slice(cause.reason === 'missing-object' ? 1 : 0).map((subject) => ({ subject, field })),
  ];
  for (const { subject, field } of declarers) {
    const step = stepOf(applied, subject);
    const place = step?.line
      ? { file: relative(sources.root, step.file), line: step.line }
      : placeIn(await originFor(subject), field);
    if (place) return sources.shown(place);
  }
  return {};
}

function placeIn({ declarations }: Origin, field: Cause['field']): Place | undefined {
  const file = only([...new Set(declarations.map(({ file }) => file))]);
  const document = only(declarations)?.document;
  return file === undefined ? undefined : { file, line: document && lineOf(document, field) };
}
