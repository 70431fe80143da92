import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { runToExit } from '../../base/process.ts';
import type { World } from '../../base/world.ts';
import { slack, type Stretch } from '../times.ts';
import type { Workspace } from '../workspace.ts';
import { readerFor } from './read-report.ts';

/** No tool gives a report such a name, and they are most of a repository. */
const source =
  /\.(?:go|ya?ml|md|[cm]?[jt]sx?|pyc?|rs|java|class|[ch](?:pp)?|sh|tpl|proto|html|css|svg|png|jpg|gz|tgz)$/;

/** The reports that were written in that time, as absolute paths. */
export async function findReports(world: World, workspace: Workspace, job: Stretch): Promise<string[]> {
  const found: string[] = [];
  for (const [index, file] of workspace.files.entries()) {
    // Calls that wait are several times slower, but other work shares this process.
    if (index % 500 === 0) await breathe(undefined, { signal: world.signal });
    const path = join(workspace.folder, file);
    if (!source.test(file) && isFreshReport(path, job)) found.push(path);
  }
  return found;
}

function isFreshReport(path: string, { start, end }: Stretch): boolean {
  try {
    const { mtimeMs } = statSync(path);
    return mtimeMs >= start && mtimeMs <= end + slack && readerFor(path) !== undefined;
  } catch {
    return false; // Removed since it was listed, or another user's.
  }
}

/** Those that are as they were committed. A checkout that follows the action gives them a new time. */
export async function committedAmong(world: World, workspace: Workspace, paths: string[]): Promise<Set<string>> {
  const tops = workspace.repositories.map((top) => join(workspace.folder, top, '/'));
  const byRepository = Map.groupBy(
    paths,
    (path) => tops.findLast((top) => path.startsWith(top)) ?? join(workspace.folder, '/'),
  );
  const committed = new Set<string>();
  for (const [cwd, all] of byRepository) {
    const files = all.filter((path) => path.startsWith(cwd)).map((path) => relative(cwd, path));
    if (files.length === 0) continue;
    const args = ['--literal-pathspecs', 'ls-files', '-zt', '--cached', '--modified', '--', ...files];
    // Without git, only a report's own times can show that it is old.
    const listing = await runToExit(world, 'git', args, { cwd, within: 10_000 }).catch(() => undefined);
    for (const entry of listing?.stdout.split('\0') ?? []) {
      if (entry.startsWith('H ')) committed.add(join(cwd, entry.slice(2)));
      if (entry.startsWith('C ')) committed.delete(join(cwd, entry.slice(2)));
    }
  }
  return committed;
}
