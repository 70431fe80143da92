import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError, messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { counted } from '../base/quantity.ts';
import { temporaryFolder } from '../base/scratch.ts';
import { requireSession } from '../base/session.ts';
import { inPhase } from '../base/world.ts';
import { chooseTarget } from '../cluster/choose-target.ts';
import { sessionTarget } from '../cluster/target.ts';
import { collectDiagnostics } from '../diagnostics/collect.ts';
import type { Command } from './command.ts';

const within = 90_000;

export const run: Command<{ out?: string }> = async (world, _, options) => {
  const chosen = options.context ? await chooseTarget(world.env, options) : undefined;
  const session = chosen ? chosen.session : requireSession(world.env, options.clusterName);
  // A cluster that never came up has no API to ask, but its nodes have logs.
  const target = chosen ?? (session?.reachable ? sessionTarget(session) : undefined);
  const folder =
    options.out === undefined ? await temporaryFolder(world.env, 'diagnostics') : makeFolder(resolve(options.out));

  const { files, missing } = await inPhase(world, 'Collect diagnostics', (world) =>
    collectDiagnostics(world, { folder, within, session, target }),
  );
  const about = { check: 'diagnostics', subject: session?.clusterName ?? options.context ?? '' };
  const findings: Finding[] = [{ ...about, outcome: 'pass', message: `${counted(files.length, 'file')} in ${folder}` }];
  if (missing.length > 0) {
    findings.push({ ...about, outcome: 'unknown', message: ['some could not be collected', ...missing].join('\n') });
  }
  return { findings, printed: `${folder}\n` };
};

function makeFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true });
    return folder;
  } catch (error) {
    throw new InputError({
      subject: '--out',
      message: `no folder can be made there (${messageOf(error)}). Choose another path.`,
    });
  }
}
