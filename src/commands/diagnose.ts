import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError, messageOf } from '../base/errors.ts';
import { wording, type Finding } from '../base/finding.ts';
import { temporaryFolder } from '../base/scratch.ts';
import { counted } from '../base/text.ts';
import { inPhase } from '../base/world.ts';
import { collectDiagnostics } from '../diagnostics/collect.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { sessionTarget } from '../kube/target.ts';
import { explainFailure, explainSession } from '../lifecycle/explain-failure.ts';
import { hasApiAnswered, requireSession } from '../session/session.ts';
import type { Command } from './command.ts';

const within = 90_000;

export const run: Command<{ out?: string }> = async (world, _, options) => {
  const chosen = options.context ? await chooseTarget(world.env, options) : undefined;
  const session = chosen ? chosen.session : requireSession(world.env, options.clusterName);
  // A cluster that never came up has no API to ask, but its nodes have logs.
  const target = chosen ?? (session && hasApiAnswered(session) ? sessionTarget(session) : undefined);
  const folder =
    options.out === undefined ? await temporaryFolder(world.env, 'diagnostics') : makeFolder(resolve(options.out));

  const found = session ? await explainSession(world, session) : target && (await explainFailure(world, target, {}));
  const { files, missing } = await inPhase(world, 'Collect diagnostics', (world) =>
    collectDiagnostics(world, { folder, within, session, target, found }),
  );
  const about = { check: 'diagnostics', subject: session?.clusterName ?? options.context ?? '' };
  const findings: Finding[] = [{ ...about, outcome: 'pass', message: `${counted(files.length, 'file')} in ${folder}` }];
  if (missing.length > 0) {
    findings.push({ ...about, outcome: 'unknown', ...wording('some could not be collected', ...missing) });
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
