import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Cause } from '../base/cause.ts';
import type { Location } from '../base/finding.ts';
import { runToExit } from '../base/process.ts';
import { mebibyte, readUserFile } from '../base/user-file.ts';
import type { World } from '../base/world.ts';
import { parseYaml, type YamlSource } from '../base/yaml-source.ts';
import { helmReleasesOf } from '../history/releases.ts';
import { entriesOf, type Recording } from '../recording/recording.ts';
import { templates } from '../recording/sources/helm-releases.ts';
import type { Applied } from '../session/applied.ts';
import { partsOf } from '../base/subject.ts';
import { declares, lineInManifest, lineInTemplate } from './declarations.ts';

const most = { causes: 10, candidates: 50, fileSize: 8 * mebibyte };

/** Gives the first causes the place that declares their object, where that is certain. It never throws. */
export async function locateCauses(
  world: World,
  causes: Cause[],
  recording: Recording,
  applied: Applied[],
): Promise<Cause[]> {
  const located = causes.slice(0, most.causes).map(async (cause) => {
    // What is missing is declared nowhere, but what needs it names it.
    const [needer] = cause.reason === 'missing-object' ? cause.victims : [];
    const { subject, field } = needer ? { ...needer, field: { value: partsOf(cause.subject).name } } : cause;
    const place = await placeOf(world, { ...cause, subject, field }, recording, applied).catch(() => undefined);
    return { ...cause, ...place };
  });
  return [...(await Promise.all(located)), ...causes.slice(most.causes)];
}

async function placeOf(
  world: World,
  cause: Cause,
  recording: Recording,
  applied: Applied[],
): Promise<Location | undefined> {
  const { subject, field, release } = cause;
  const { namespace, kind, name } = partsOf(subject);
  if (release) {
    const records = helmReleasesOf(recording).flatMap((each) =>
      `${each.namespace}/${each.name}` === release ? each.records : [],
    );
    const fromChart = entriesOf(recording, templates)
      .flatMap((entry) =>
        entry.type === 'added' && records.some(({ uid }) => uid === entry.key) ? entry.data.objects : [],
      )
      .findLast((each) => each.kind.toLowerCase() === kind && each.name === name);
    const file = fromChart && (await templateFile(world, fromChart.file));
    return file === undefined ? undefined : { file, line: lineInTemplate(read(file), subject, field) };
  }

  // A kind without a namespace is noted with that of its step.
  const step = applied.findLast(
    (each) => each.subject === subject || (!namespace && each.subject.endsWith(`/${subject}`)),
  );
  const appliedFrom = step && relative('.', step.file);
  if (step?.line) return { file: appliedFrom, line: step.line };
  const files = appliedFrom ? [appliedFrom] : await trackedFilesWith(world, name, ['*.yaml', '*.yml']);
  const found =
    files.length > most.candidates
      ? []
      : files.flatMap((file) =>
          documentsOf(file)
            .filter((each) => declares(each, subject))
            .map((source) => ({ file, source })),
        );
  const [first] = found;
  if (!first || found.some(({ file }) => file !== first.file)) return step && { file: appliedFrom };
  return { file: first.file, line: found.length === 1 ? lineInManifest(first.source, field) : undefined };
}

/** Helm names a template by its chart's name, which is not always the folder's, and a dependency by its parent too. */
async function templateFile(world: World, source: string): Promise<string | undefined> {
  const [, chart = '', inside = ''] = /([^/]+)\/(templates\/.*)$/.exec(source) ?? [];
  const charts = await trackedFilesWith(world, chart, [':(glob)**/Chart.yaml']);
  const candidates = charts
    .filter((file) => documentsOf(file).some(({ value }) => (value as { name?: unknown }).name === chart))
    .map((file) => join(dirname(file), inside))
    .filter((file) => existsSync(file));
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** Of the whole repository, as paths from the working folder. Without git there are none. */
async function trackedFilesWith(world: World, text: string, patterns: string[]): Promise<string[]> {
  const git = (args: string[], cwd?: string) => runToExit(world, 'git', args, { cwd, within: 5000 });
  const root = (await git(['rev-parse', '--show-toplevel'], world.env.GITHUB_WORKSPACE)).stdout.trim();
  if (!root || !text) return [];
  const { stdout } = await git(['grep', '--no-color', '-lzF', '-e', text, '--', ...patterns], root);
  return stdout.split('\0').flatMap((file) => (file ? relative('.', join(root, file)) : []));
}

const read = (file: string): string => readUserFile(file, file, most.fileSize);

function documentsOf(file: string): YamlSource[] {
  try {
    return parseYaml(read(file), { subject: file, file }, { schema: 'failsafe' });
  } catch {
    return []; // A template, or no manifest at all.
  }
}
