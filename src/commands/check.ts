import { counted } from '../base/text.ts';
import { loadChecksFile } from '../checks/file/load.ts';
import { runChecks } from '../checks/runner.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { withCauses } from '../lifecycle/explain-failure.ts';
import type { Command } from './command.ts';

interface Options {
  test?: string[];
  dryRun?: boolean;
}

export const run: Command<Options> = async (world, [path = ''], options) => {
  const file = loadChecksFile(world.env, path, { subject: 'check', only: options.test });
  if (options.dryRun) {
    const message = `valid, with ${counted(file.tests.length, 'test')}; nothing was run`;
    return { findings: [{ check: 'checks', subject: path, outcome: 'pass', message, file: path }] };
  }
  const target = await chooseTarget(world.env, options);
  const findings = await runChecks(world, target, file);
  return { ...(await withCauses(world, target, findings)), session: target.session };
};
