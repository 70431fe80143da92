import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { entryPoint } from '../base/process.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { shellQuote } from '../base/text.ts';
import type { Environment } from '../base/world.ts';
import { keepProgram } from './install.ts';
import type { ToolStore } from './tool-store.ts';

/** A `kindguard` for PATH that runs on this Node, whichever one the job sets up later. */
export const installLauncher = (env: Environment, store: ToolStore): Promise<string> =>
  withScratchFolder(env, async (folder) => {
    const file = join(folder, 'kindguard');
    await writeFile(file, `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(entryPoint('cli'))} "$@"\n`);
    return keepProgram(store, 'kindguard', file);
  });
