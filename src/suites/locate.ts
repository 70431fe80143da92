import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, normalize, relative } from 'node:path';
import { only } from '../base/choice.ts';
import { readUserFile } from '../base/user-file.ts';
import { parseYaml, type YamlSource } from '../base/yaml-source.ts';
import type { Place, Sighting } from './sighting.ts';
import { hasFailed, type Test } from './test.ts';
import type { Workspace } from './workspace.ts';

type Located = Pick<Test, 'file' | 'line' | 'mayHaveFailed'>;
type Of<Kind> = Extract<Place, { kind: Kind }>;

interface ChainsawTest {
  kind?: string;
  metadata?: { name?: string };
  spec?: { steps?: ({ name?: string } & Partial<Record<'try' | 'finally' | 'cleanup', object[]>>)[] };
}

/** Finds a test's file in the workspace. Where two files fit equally it names none. */
export class Locator {
  readonly #workspace: Workspace;
  readonly #byName: Map<string, string[]>;
  readonly #texts = new Map<string, string>();
  readonly #parsed = new Map<string, YamlSource[]>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#byName = Map.groupBy(workspace.files, (file) => basename(file));
  }

  locate(test: Sighting): Located {
    // A report of chainsaw or kuttl knows the folder, and their output the step.
    const folder = test.places.map((place) => ('folder' in place ? place.folder : undefined)).find(Boolean);
    const hasStep = (place: Place) => Number('step' in place && place.step !== undefined);
    for (const place of test.places.toSorted((a, b) => hasStep(b) - hasStep(a))) {
      const found =
        place.kind === 'source'
          ? this.#source(place, test)
          : place.kind === 'chainsaw'
            ? this.#chainsaw({ ...place, folder }, test)
            : !hasFailed(test)
              ? undefined
              : place.kind === 'kuttl'
                ? this.#kuttl({ ...place, folder }, test)
                : this.#goFunction(place.name, test);
      if (found) return found;
    }
    return {};
  }

  #source({ file, line }: Of<'source'>, test: Sighting): Located | undefined {
    const inside = relative(this.#workspace.folder, file);
    const namesakes = this.#byName.get(basename(file)) ?? [];
    if (namesakes.includes(isAbsolute(file) ? inside : normalize(file)) && file !== basename(file))
      return { file: isAbsolute(file) ? inside : normalize(file), line };
    // It is a library's, or the suite ran in a container, which has the workspace somewhere else.
    if (
      /@v\d|\/vendor\/|\/site-packages\//.test(file) ||
      (isAbsolute(file) && existsSync(file) && !inside.startsWith('..'))
    )
      return undefined;
    const goFunction = test.places.find((place) => place.kind === 'go-function');
    // Go names only the file. It is the package's own, or a helper's, or a library's that has a namesake here.
    const home = goFunction && file === basename(file) && this.#goFunction(goFunction.name, test)?.file;
    const beside = home && namesakes.find((each) => dirname(each) === dirname(home));
    const [longest] = namesakes.filter((each) => each !== file && file.endsWith(`/${each}`)).toReversed();
    const below = isAbsolute(file) ? [] : namesakes.filter((each) => `/${each}`.endsWith(`/${normalize(file)}`));
    const found = beside || (longest ?? only(below.filter((each) => this.#lines(each).length >= (line ?? 0))));
    return found ? { file: found, line } : undefined;
  }

  #goFunction(name: string, { suite = '' }: Sighting): Located | undefined {
    const all = this.#workspace.files.filter((file) => file.endsWith('_test.go'));
    const inPackage = all.filter((file) => `/${suite}`.endsWith(`/${dirname(file)}`));
    const start = `func ${name}(`;
    const having = (files: string[]) => only(files.filter((file) => this.#text(file).includes(`\n${start}`)));
    const file = having(inPackage) ?? having(all);
    return file ? { file, line: this.#lines(file).findIndex((line) => line.startsWith(start)) + 1 } : undefined;
  }

  #chainsaw({ name, folder, step, operation }: Of<'chainsaw'>, test: Sighting): Located | undefined {
    const usual = ['chainsaw-test.yaml', 'chainsaw-test.yml'].flatMap((each) => this.#byName.get(each) ?? []);
    // --test-file chooses another name.
    const yaml = () => this.#workspace.files.filter((file) => /\.ya?ml$/.test(file));
    const candidates = (usual.length > 0 || !folder ? usual : yaml()).filter(
      (file) => (!folder || isSameFolder(dirname(file), folder)) && this.#text(file).includes(name),
    );
    const found = only(
      candidates.flatMap((file) =>
        this.#documents(file).flatMap((source) => {
          const { kind, metadata, spec } = source.value as ChainsawTest;
          const steps = Array.isArray(spec?.steps) ? spec.steps : [];
          return kind === 'Test' && metadata?.name === name ? { file, source, steps } : [];
        }),
      ),
    );
    if (!found) return undefined;
    const { file, source, steps } = found;
    const index = steps.findIndex((each, at) =>
      (each.name ? [each.name] : ['-', ' ', ' #'].map((gap) => `step${gap}${at + 1}`)).includes(step ?? ''),
    );
    const key = operation === 'cmd' ? 'command' : (operation ?? '');
    const operations = (['try', 'finally', 'cleanup'] as const).flatMap((list) =>
      (steps[index]?.[list] ?? []).flatMap((each, at) => (key in each ? [[list, at]] : [])),
    );
    const path = index < 0 ? ['metadata', 'name'] : ['spec', 'steps', index, ...(only(operations) ?? [])];
    const isUnsure = test.isUnsure && test.outcome === 'passed' && steps.some((each) => each.finally ?? each.cleanup);
    return { file, line: source.locate(path).line, mayHaveFailed: isUnsure || undefined };
  }

  /** A test is a folder, and a step the files in it that begin with its number. */
  #kuttl({ name, folder = '.', step }: Of<'kuttl'>, { message = '' }: Sighting): Located | undefined {
    const files = this.#workspace.files.filter(
      (file) => /^\d+-.*\.ya?ml$/.test(basename(file)) && isSameFolder(dirname(file), join(folder, name)),
    );
    if (new Set(files.map((file) => dirname(file))).size !== 1) return undefined;
    const ofStep = files.filter((file) => parseInt(basename(file)) === step);
    const [, command] = /^command "([\w ./=-]+)/m.exec(message) ?? [];
    const role = message.includes('matched error assertion') ? /^\d+-errors/ : /^\d+-assert/;
    for (const file of command ? ofStep : []) {
      const index = this.#lines(file).findIndex((line) => line.includes(command ?? ''));
      if (index >= 0) return { file, line: index + 1 };
    }
    return { file: ofStep.find((file) => role.test(basename(file))) ?? ofStep[0] ?? files.sort()[0] };
  }

  #documents(file: string): YamlSource[] {
    let documents = this.#parsed.get(file);
    try {
      documents ??= parseYaml(this.#text(file), { subject: file, file });
    } catch {
      documents = [];
    }
    this.#parsed.set(file, documents);
    return documents;
  }

  #lines(file: string): string[] {
    return this.#text(file).split('\n');
  }

  #text(file: string): string {
    let text = this.#texts.get(file);
    try {
      text ??= readUserFile(join(this.#workspace.folder, file), file);
    } catch {
      text = '';
    }
    this.#texts.set(file, text);
    return text;
  }
}

/** `told` is absolute, or from a folder that is not known. */
function isSameFolder(folder: string, told: string): boolean {
  const end = normalize(told)
    .replace(/^(?:\.\.\/)+/, '')
    .replace(/\/$/, '');
  return isAbsolute(end) ? end.endsWith(`/${folder}`) : end === '.' || `/${folder}`.endsWith(`/${end}`);
}
