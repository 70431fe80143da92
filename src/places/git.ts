import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run, runToExit, type RunOptions } from '../base/process.ts';
import type { World } from '../base/world.ts';

export interface Repository {
  /** The top of the checkout. */
  root: string;
  /** What the command printed, or nothing if it failed. */
  git: (args: string[], options?: RunOptions) => Promise<string>;
}

const isCommitId = (text: unknown): text is string =>
  typeof text === 'string' && /^(?:[\da-f]{40}|[\da-f]{64})$/.test(text);

const within = 5000;

function repositoryWith(world: World, root: string): Repository {
  const git: Repository['git'] = (args, options) =>
    runToExit(world, 'git', args, { cwd: root, within, ...options }).then(
      ({ code, stdout }) => (code === 0 ? stdout : ''),
      () => '',
    );
  return { root, git };
}

/** The job's checkout, only to be read. */
export async function openCheckout(world: World): Promise<Repository | undefined> {
  const workspace = repositoryWith(world, world.env.GITHUB_WORKSPACE || '.');
  const root = (await workspace.git(['rev-parse', '--show-toplevel'])).trim();
  // A partial clone would fetch the files that it lacks.
  return root ? repositoryWith({ ...world, env: { ...world.env, GIT_ALLOW_PROTOCOL: '' } }, root) : undefined;
}

// actions/checkout keeps its token in the checkout's config, or in a file that the config includes.
const remoteSettings = String.raw`^(http|url|credential|ssh|protocol)\.|^core\.sshcommand$|^remote\.origin\.(url|proxy|promisor|partialclonefilter)$`;

/**
 * A repository in `folder` that has the checkout's objects and its remote. A fetch into the checkout itself would
 * change where its history is cut off, which tools such as `ct` and `git describe` go by.
 */
export async function borrow(world: World, checkout: Repository, folder: string): Promise<Repository> {
  const { root, git } = checkout;
  const about = await git(['rev-parse', '--show-object-format', '--git-path', 'objects', '--git-path', 'shallow']);
  const [format = '', objects = '', shallow = ''] = about.split('\n');
  const listed = await git(['config', '--local', '--includes', '--null', '--get-regexp', remoteSettings]);
  const settings = listed.split('\0').filter(Boolean);
  const inherited = Number(world.env.GIT_CONFIG_COUNT) || 0;
  // As variables, so that the token is in no file and in no command line.
  const config = settings.flatMap((setting, index): [string, string][] => {
    const [key = '', value = 'true'] = setting.split(/\n(.*)/s);
    return [
      [`GIT_CONFIG_KEY_${inherited + index}`, key],
      [`GIT_CONFIG_VALUE_${inherited + index}`, value],
    ];
  });
  const env = {
    ...world.env,
    ...Object.fromEntries(config),
    GIT_CONFIG_COUNT: String(inherited + settings.length),
    GIT_DIR: folder,
    GIT_TERMINAL_PROMPT: '0',
  };
  const init = ['init', '--bare', '--template=', `--object-format=${format}`];
  await run({ ...world, env }, 'git', init, { within });
  writeFileSync(join(folder, 'objects/info/alternates'), `${resolve(root, objects)}\n`);
  if (existsSync(resolve(root, shallow))) cpSync(resolve(root, shallow), join(folder, 'shallow'));
  return repositoryWith({ ...world, env }, root);
}

/** The tree of the tracked files as they are now. It is written to the borrowed repository in `folder`. */
export async function workingTree(checkout: Repository, { root, git }: Repository, folder: string): Promise<string> {
  const index = (await checkout.git(['rev-parse', '--git-path', 'index'])).trim();
  cpSync(resolve(root, index), join(folder, 'index'), { preserveTimestamps: true });
  await git(['--work-tree=.', 'add', '--update']);
  return (await git(['write-tree'])).trim();
}

/** The commit, if the repository has it or can fetch it before `deadline`. Anything but a full id never reaches git. */
export async function obtain({ git }: Repository, commit: unknown, deadline: number): Promise<string | undefined> {
  if (!isCommitId(commit)) return undefined;
  const isThere = async () =>
    (await git(['cat-file', '-t', commit], { env: { GIT_ALLOW_PROTOCOL: '' } })).trim() === 'commit';
  if (await isThere()) return commit;
  const fetch = ['fetch', '--depth=1', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', 'origin', commit];
  const left = deadline - Date.now();
  if (left > 0) await git(fetch, { within: left });
  return (await isThere()) ? commit : undefined;
}
