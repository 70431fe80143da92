import { join, relative } from 'node:path';
import type { Location } from '../base/finding.ts';
import { withScratchFolder } from '../base/scratch.ts';
import type { World } from '../base/world.ts';
import { commitsOf, type Commits } from './commits.ts';
import { changedFiles, lineAfter, type ChangedFile } from './diff.ts';
import { borrow, openCheckout, workingTree, type Repository } from './git.ts';
import { outlineOf, type Entry } from './outline.ts';

/** A file is named from the top of the repository. */
export interface Place {
  file: string;
  line?: number;
}

/** The files that were tested. On a runner they are the commit's, since GitHub knows nothing of what a job has edited. */
export interface Sources {
  root: string;
  files: Set<string>;
  changes: ChangedFile[];
  read(file: string): Promise<string>;
  outline(file: string): Promise<Entry[]>;
  /** Those in which each of the extended regular expressions matches a line, whatever its case. */
  filesWith(expressions: string[], patterns: string[]): Promise<string[]>;
  /** From the working folder, and at the line that GitHub shows. */
  shown(place: Place): Promise<Location>;
}

// They hold no value of an object, and may be most of a large change.
const notConfiguration = ['*.go', '*.md', '*.sum', '*.lock', '*-lock.json', '*.svg', 'vendor/*', '.github/workflows/*'];

/** Without a checkout, the work is left undone. */
export async function withSources(
  world: World,
  baseline: string | undefined,
  work: (sources: Sources) => Promise<void>,
): Promise<void> {
  const checkout = await openCheckout(world);
  if (!checkout) return;
  const checkedOut = (await checkout.git(['rev-parse', '--verify', 'HEAD'])).trim();
  await withScratchFolder(world.env, async (folder) => {
    const repository = await borrow(world, checkout, folder);
    const commits = await commitsOf(repository, world.env, checkedOut, baseline);
    if (world.env.GITHUB_SHA && checkedOut) return work(await sourcesAt(repository, commits));
    // On a developer's machine, the change is what has not been committed yet.
    const tested = await workingTree(checkout, repository, folder);
    return work(await sourcesAt(repository, { tested, base: commits.base ?? checkedOut }));
  });
}

async function sourcesAt(repository: Repository, { tested, base, head }: Commits): Promise<Sources> {
  const { root, git } = repository;
  const read = once((file) => git(['cat-file', 'blob', `${tested}:${file}`]));
  const paths = notConfiguration.map((each) => `:(exclude)${each}`);
  return {
    root,
    files: new Set((await git(['ls-tree', '-rz', '--name-only', tested])).split('\0')),
    changes: base ? await changedFiles(repository, base, tested, paths) : [],
    read,
    outline: once(async (file) => outlineOf(await read(file))),
    async filesWith(expressions, patterns) {
      const wanted = ['--all-match', ...expressions.flatMap((each) => ['-e', each])];
      const found = await git(['grep', '--no-color', '-EIilz', ...wanted, tested, '--', ...patterns]);
      return found.split('\0').flatMap((each) => (each ? each.slice(tested.length + 1) : []));
    },
    async shown({ file, line }) {
      const [moved] = head && line ? await changedFiles(repository, tested, head, [`:(literal)${file}`]) : [];
      return { file: relative('.', join(root, file)), line: moved && line ? lineAfter(moved, line) : line };
    },
  };
}

function once<T>(make: (key: string) => T): (key: string) => T {
  const made = new Map<string, T>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}
