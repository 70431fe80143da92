import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { projectRoot } from './environment.ts';
import type { Sandbox } from './sandbox.ts';

/** Each gives what `npm install` takes, made in the folder. */
const packagers = {
  async 'npm pack'(folder: string) {
    const { stdout } = await execa('npm', ['pack', '--silent', `--pack-destination=${folder}`], { cwd: projectRoot });
    return join(folder, stdout);
  },

  // A commit of the work tree, so that the test sees changes that are not committed yet.
  async 'a git URL'(folder: string) {
    const repository = join(folder, 'repository');
    const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
      cwd: projectRoot,
    });
    for (const file of stdout.split('\0').filter((file) => file && existsSync(join(projectRoot, file))))
      cpSync(join(projectRoot, file), join(repository, file));
    const git = (...args: string[]) => execa('git', args, { cwd: repository });
    await git('init');
    await git('add', '.');
    await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--no-gpg-sign', '-m', 'Release');
    return `git+file://${repository}`;
  },
};

export const packageSources = Object.keys(packagers) as (keyof typeof packagers)[];

/** Installs kindguard into a project in the sandbox, with no registry, and returns the command's path. */
export async function installPackage(sandbox: Sandbox, source: keyof typeof packagers): Promise<string> {
  sandbox.write('project/package.json', '{}');
  const flags = ['--offline', '--no-audit', `--cache=${join(sandbox.folder, 'npm')}`];
  await execa('npm', ['install', ...flags, await packagers[source](sandbox.folder)], {
    cwd: join(sandbox.folder, 'project'),
  });
  return join(sandbox.folder, 'project/node_modules/.bin/kindguard');
}
