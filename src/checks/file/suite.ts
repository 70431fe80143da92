import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError, messageOf, type Problem } from '../../base/errors.ts';
import { suggest } from '../../base/schema-problems.ts';
import type { Environment } from '../../base/world.ts';
import { Mask } from '../mask.ts';
import { loadChecksFile, type ChecksFile, type LoadOptions } from './load.ts';

/** The files that the paths name, in order and once each. Throws an InputError with the problems of them all. */
export function loadSuite(env: Environment, paths: string[], { subject, only }: LoadOptions): ChecksFile[] {
  const problems: Problem[] = [];
  const collecting = <T>(work: () => T[]): T[] => {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
      return [];
    }
  };
  const mask = new Mask();
  const found = paths.flatMap((path) => collecting(() => filesAt(path, subject)));
  const files = [...Map.groupBy(found, identityOf).values()].flatMap(([path = '']) =>
    collecting(() => [loadChecksFile(env, path, { subject, only, mask })]),
  );
  if (problems.length === 0) problems.push(...unknownTests(files, only));
  // Several files may name one broken manifest.
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  if (distinct.size > 0) throw new InputError(...distinct.values());
  return files;
}

function unknownTests(files: ChecksFile[], only: string[] = []): Problem[] {
  const known = [...new Set(files.flatMap(({ testNames }) => testNames))];
  return only
    .filter((name) => !known.includes(name))
    .map((name) => ({ subject: '--test', message: `there is no test "${name}". ${suggest(name, known)}` }));
}

/** A missing path counts as a file, and reading it says so. */
function filesAt(path: string, subject: string): string[] {
  if (!isFolder(path)) return [path];
  const refuse = (message: string) => new InputError({ subject, message });
  let entries;
  try {
    entries = readdirSync(path, { recursive: true, withFileTypes: true });
  } catch (error) {
    throw refuse(`${path} cannot be read: ${messageOf(error)}.`);
  }
  const files = entries.filter((entry) => !entry.isDirectory() && /checks\.ya?ml$/.test(entry.name));
  if (files.length === 0) throw refuse(`${path} holds no file whose name ends in "checks.yaml". Name the files.`);
  return files.map(({ parentPath, name }) => join(parentPath, name)).sort();
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** A link to a file in another folder is another file, since its paths are relative to the link. */
function identityOf(path: string): string {
  try {
    return join(realpathSync(dirname(path)), basename(path));
  } catch {
    return resolve(path);
  }
}
