import { join } from 'node:path';
import { execa } from 'execa';
import type { Sandbox } from '../sandbox.ts';
import type { Plant } from './plant.ts';

/** Makes a git repository whose last commit has these files, and which has each value where its plant says. */
export async function checkOut(
  sandbox: Sandbox,
  committed: Record<string, string>,
  plants: (Plant & { value: string })[],
) {
  const cwd = join(sandbox.folder, 'repo');
  const git = (...args: string[]) =>
    execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd });
  const write = (path: string, text: string) => sandbox.write(join('repo', path), text);
  const valueFor = (place: Plant['file']) => plants.find(({ file }) => file === place)!.value;
  const commit = async () => {
    await git('add', '--all');
    await git('commit', '--message=Change');
  };

  write('values.yaml', `id: ${valueFor('earlier commit')}\n`);
  await git('init');
  await commit();
  for (const [path, text] of Object.entries({ ...committed, 'values.yaml': 'id: none\n', '.gitignore': '.env\n' }))
    write(path, text);
  await commit();

  write('staged.yaml', `id: ${valueFor('staged')}\n`);
  await git('add', 'staged.yaml');
  write('values.yaml', `id: ${valueFor('edited')}\n`);
  write('ci-values.yaml', `id: ${valueFor('untracked')}\n`);
  write('.env', `ID=${valueFor('ignored')}\n`);
  await git('config', 'http.extraheader', `X-Client: ${valueFor('git config')}`);
  return cwd;
}
