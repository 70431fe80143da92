import { messageOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import type { Session } from '../base/session.ts';
import { inPhase, type World } from '../base/world.ts';
import { sessionTarget } from '../cluster/target.ts';
import { judgeGuards } from '../guards/judge.ts';
import { workloadsGuard } from '../guards/workloads.ts';
import { wasRecorderStarted } from '../recording/recorder-process.ts';

/** The guards' last word on the session. Never throws. */
export async function finalGuardFindings(world: World, session: Session): Promise<Finding[]> {
  if (session.guards === 'off') return [];
  const { ready } = session;
  if (!ready && (world.signal.aborted || !wasRecorderStarted(session))) return [];
  try {
    // After a failed start no release can be expected, but a pod that crashed may be the cause.
    const chosen = ready ? undefined : [workloadsGuard];
    const findings = await inPhase(world, 'Judge the guards', (world) =>
      judgeGuards(world, sessionTarget(session), { chosen }),
    );
    return findings.filter(({ timeline, outcome }) => ready ?? (timeline && outcome !== 'pass'));
  } catch (error) {
    const outcome = session.guards === 'warn' ? 'warn' : 'unknown';
    return [{ check: 'guards', subject: session.clusterName, outcome, message: `not judged: ${messageOf(error)}` }];
  }
}

/** Once the job has failed, what the guards find explains that and changes no status. A failed clean-up still counts. */
export const isOnlyAReport = (findings: Finding[], jobFailed: boolean): boolean =>
  jobFailed && !findings.some((finding) => finding.check === 'teardown' && failsStep(finding));
