// Prints a green session's baseline, or on stderr why it has none. It is a program of its own so that it runs beside the
// deletion of the cluster, and can be ended at any moment.
import { messageOf } from './base/errors.ts';
import { silentLog } from './base/world.ts';
import { baselineToSave } from './diagnostics/public-baseline.ts';
import { openSession } from './session/session.ts';

const [folder = '.', request = ''] = process.argv.slice(2);
const world = { env: process.env, log: silentLog, signal: new AbortController().signal };
try {
  process.stdout.write(await baselineToSave(world, openSession(folder), request));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
