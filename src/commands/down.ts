import { chooseSession } from '../base/session.ts';
import { down } from '../lifecycle/down.ts';
import { hasJobFailed } from '../lifecycle/job-status.ts';
import { isOnlyAReport } from '../lifecycle/judge-guards.ts';
import type { Command } from './command.ts';

export const run: Command<{ jobStatus?: string }> = async (world, _, { clusterName, jobStatus }) => {
  const session = chooseSession(world.env, clusterName);
  if (session) {
    const jobFailed = hasJobFailed(jobStatus);
    const findings = await down(world, session, jobFailed);
    return { findings, reportOnly: isOnlyAReport(findings, jobFailed) };
  }
  world.log.info(
    `kindguard has no cluster${clusterName ? ` named "${clusterName}"` : ''} up, so there is nothing to do`,
  );
  return { findings: [] };
};
