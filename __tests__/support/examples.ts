import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { projectRoot, testImages } from './environment.ts';

/** One example in a copy of `examples/`. Its files are named from the example's own folder. */
export interface ExampleCopy {
  /** The copy of `examples/`, which is the image's build context. */
  root: string;
  checksFile: string;
  /** With its `setup`, which has a finding too. */
  testNames: string[];
  read: (file: string) => string;
  /** Throws unless the text stands exactly once, so that a reworded example cannot go unbroken. */
  edit: (file: string, text: string, replacement: string) => void;
  /** The one line of the checks file that ends with the text. */
  lineOf: (text: string) => number;
}

export function copyExample(name: string, root: string): ExampleCopy {
  cpSync(join(projectRoot, 'examples'), root, { recursive: true });
  const pathOf = (file: string) => join(root, name, file);
  const read = (file: string) => readFileSync(pathOf(file), 'utf8');

  function splitAt(file: string, text: string): [before: string, after: string] {
    const [before = '', after, ...more] = read(file).split(text);
    if (after === undefined || more.length > 0) throw new Error(`${name}/${file} must hold this exactly once: ${text}`);
    return [before, after];
  }

  const edit: ExampleCopy['edit'] = (file, text, replacement) =>
    writeFileSync(pathOf(file), splitAt(file, text).join(replacement));

  edit('../Dockerfile', 'ARG BASE=node:24-slim', `ARG BASE=${testImages.nodejs}`);
  const { setup, tests } = parse(read('checks.yaml')) as { setup?: unknown; tests: { name: string }[] };
  return {
    root,
    checksFile: pathOf('checks.yaml'),
    testNames: [...(setup ? ['setup'] : []), ...tests.map((each) => each.name)],
    read,
    edit,
    lineOf: (text) => splitAt('checks.yaml', `${text}\n`)[0].split('\n').length,
  };
}
