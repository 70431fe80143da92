import { failsStep } from '../base/finding.ts';
import type { World } from '../base/world.ts';
import { down } from '../lifecycle/down.ts';
import { sessionToEnd, type Ending } from '../lifecycle/lost-session.ts';
import { whyNoSession } from '../session/session.ts';
import type { Command, CommandResult } from './command.ts';

export const run: Command<{ jobStatus?: string; baseline?: string }> = async (
  world,
  _,
  { clusterName, jobStatus, baseline },
) => {
  const ending = await sessionToEnd(world, clusterName);
  if (ending) return endSession(world, ending, jobStatus, baseline);
  world.log.info(`${whyNoSession(world.env, clusterName)}, so there is nothing to do`);
  return { findings: [] };
};

/** `jobStatus` is `success`, `failure` or `cancelled`. It is read only when the job is over, so nothing is refused. */
export async function endSession(
  world: World,
  { session, losses }: Ending,
  jobStatus = '',
  baselineFolder?: string,
): Promise<CommandResult> {
  const jobFailed = /^(failure|cancelled)$/i.test(jobStatus.trim());
  const { findings, ...ended } = await down(world, session, jobFailed, {
    baselineFolder,
    jobPassed: jobStatus === 'success',
  });
  findings.unshift(...losses);
  // Once the job has failed, what the guards find explains that and changes no status. A failed clean-up still counts.
  const cleanUpFailed = findings.some((finding) => finding.check === 'teardown' && failsStep(finding));
  return { ...ended, findings, jobFailed, reportOnly: jobFailed && !cleanUpFailed };
}
