import { chooseSession, whyNoSession } from '../base/session.ts';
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
  world.log.info(`${whyNoSession(world.env, clusterName)}, so there is nothing to do`);
  return { findings: [] };
};
