import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the run an empty home folder, so that a test that goes wrong cannot harm the user's. Workers inherit it. */
export default function useOwnHome() {
  if (process.env.HOME === process.env.TEST_HOME && process.env.HOME) return;
  // It says where the engine is.
  process.env.DOCKER_CONFIG ??= join(homedir(), '.docker');
  for (const name of ['KUBECONFIG', 'KINDGUARD_HOME', 'XDG_CACHE_HOME', 'XDG_CONFIG_HOME', 'XDG_STATE_HOME'])
    Reflect.deleteProperty(process.env, name);
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'kindguard-home-')));
  process.env.HOME = process.env.TEST_HOME = home;
  process.once('exit', () => rmSync(home, { recursive: true, force: true }));
}
