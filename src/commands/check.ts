import type { Finding } from '../base/finding.ts';
import { counted } from '../base/text.ts';
import type { ChecksFile } from '../checks/file/load.ts';
import { loadSuite } from '../checks/file/suite.ts';
import { runChecks, type RunOptions } from '../checks/runner.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { withCauses } from '../lifecycle/explain-failure.ts';
import type { Command } from './command.ts';

interface Options extends RunOptions {
  test?: string[];
  dryRun?: boolean;
}

export const run: Command<Options> = async (world, paths, options) => {
  const files = loadSuite(world.env, paths, { subject: 'check', only: options.test });
  if (options.dryRun) return { findings: files.map(asValid) };
  const target = await chooseTarget(world.env, options);
  const startedAt = Date.now();
  const findings = await runChecks(world, target, files, options);
  return { ...(await withCauses(world, target, findings, { startedAt })), session: target.session };
};

function asValid({ path, tests }: ChecksFile): Finding {
  const message = `valid, with ${counted(tests.length, 'test')}; nothing was run`;
  return { check: 'checks', subject: path, outcome: 'pass', message, file: path };
}
