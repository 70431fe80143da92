import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach } from '@jest/globals';
import { execa } from 'execa';
import type { Cause } from '../../src/base/cause.ts';
import type { Environment } from '../../src/base/world.ts';
import { locateCauses } from '../../src/places/locate-causes.ts';
import { templates, templatesIn } from '../../src/recording/sources/helm-releases.ts';
import { helmRecord, recordingOf, seen, start } from './cause-recordings.ts';
import { worldWith } from './inputs.ts';
import { createSandbox, type Sandbox } from './sandbox.ts';

export type Files = Record<string, string>;

export const causeWith = (parts: Partial<Cause>): Cause => ({
  ...{ reason: 'crash', subject: 'shop/deployment/web', message: '', active: true, isBlamed: true },
  ...{ victims: [], evidence: [], since: start, until: start + 60_000, ...parts },
});

/** What is recorded of the release shop/shop. `manifests` has a rendered document for each template. */
export function released(manifests: Files) {
  const manifest = Object.entries(manifests).map(([source, text]) => `---\n# Source: ${source}\n${text}`);
  const objects = templatesIn(btoa(gzipSync(JSON.stringify({ manifest: manifest.join('') })).toString('base64')));
  const revision = helmRecord('shop/shop', 'deployed');
  const key = revision.metadata.uid;
  return [seen(0, revision), { at: start, source: templates.name, type: 'added' as const, key, data: { objects } }];
}

interface Asked {
  recording?: ReturnType<typeof recordingOf>;
  /** The folder of the checkout. */
  workspace?: string;
  env?: Environment;
  event?: object;
  baselineCommit?: string;
}

/** A repository for each test, in the folder `origin` of its sandbox. */
export function useRepository() {
  let sandbox: Sandbox;
  const git = async (args: string, folder = 'origin') => {
    const user = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    return (await execa('git', [...user, ...args.split(' ')], { cwd: join(sandbox.folder, folder) })).stdout;
  };
  beforeEach(async () => {
    sandbox = createSandbox();
    await git('init --quiet --initial-branch=main origin', '.');
  });
  afterEach(() => sandbox.remove());

  function write(files: Files): void {
    for (const [path, text] of Object.entries(files)) sandbox.write(`origin/${path}`, text);
  }

  async function commit(files: Files): Promise<string> {
    write(files);
    await git('add .');
    await git('commit --quiet --allow-empty --message=change');
    return git('rev-parse HEAD');
  }

  /** The cause, and its `place` as `file:line`. */
  async function locate(cause: Cause, asked: Asked = {}) {
    const { recording = recordingOf(1), workspace = 'origin', env, event, baselineCommit } = asked;
    const GITHUB_WORKSPACE = join(sandbox.folder, workspace);
    const GITHUB_EVENT_PATH = event && sandbox.write('event.json', JSON.stringify(event));
    const world = worldWith({ ...sandbox.env, GITHUB_WORKSPACE, GITHUB_EVENT_PATH, ...env });
    const [located] = await locateCauses(world, [cause], recording, { baselineCommit });
    const place = [located?.file && relative(GITHUB_WORKSPACE, located.file), located?.line].filter(Boolean).join(':');
    return { ...located, place };
  }

  /** As in the run of a push that has changed the files. */
  async function afterPush(before: Files, changes: Files, cause: Cause, recording?: Asked['recording']) {
    const event = { before: await commit(before) };
    return locate(cause, { recording, event, env: { GITHUB_SHA: await commit(changes) } });
  }

  return { git, write, commit, locate, afterPush, sandbox: () => sandbox };
}
