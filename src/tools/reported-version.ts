import { getExecOutput } from '@actions/exec';
import { withDeadline, type World } from '../base/world.ts';
import type { ToolName } from './upstream.ts';

const versionArguments = { kind: ['version'], kubectl: ['version', '--client'] };

/** What the program says of itself. A file from a mirror need not be the version that was asked for, or run at all. */
export async function reportedVersion(world: World, name: ToolName, path: string): Promise<string> {
  try {
    const { stdout } = await withDeadline(world, 30_000, () =>
      // The first argument is read as a command line.
      getExecOutput(JSON.stringify(path), versionArguments[name], { silent: true }),
    );
    return /v?\d+\.\d+\.\d+\S*/.exec(stdout)?.[0] ?? 'of unknown version';
  } catch (error) {
    throw new Error(`${name} does not run here. Check that it was built for this platform`, { cause: error });
  }
}
