import { shellQuote } from '../base/text.ts';
import { parseSettings } from '../inputs/settings.ts';
import { recordContext } from '../lifecycle/record.ts';
import type { Command } from './command.ts';

interface Options {
  context: string;
  guards?: string;
  helmreleases?: string;
  diagnostics?: string;
  reveal?: string;
  testReports?: string;
  logs?: boolean;
}

export const run: Command<Options> = async (world, _, options) => {
  const { context, guards, helmreleases, diagnostics, reveal } = options;
  const clusterName = options.clusterName || context;
  const session = await recordContext(
    world,
    { context, clusterName, withoutLogs: !options.logs },
    parseSettings({ guards, helmreleases, diagnostics, reveal, test_reports: options.testReports }),
  );
  world.log.info(`To judge the guards and stop: kindguard down --cluster-name ${shellQuote(clusterName)}`);
  return { findings: [], session };
};
