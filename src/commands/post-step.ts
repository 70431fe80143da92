import { existsSync } from 'node:fs';
import type { Finding } from '../base/finding.ts';
import { openSession } from '../base/session.ts';
import type { World } from '../base/world.ts';
import { findKindActionHabits } from '../github/kind-action-habits.ts';
import type { StepResult } from '../github/step.ts';
import { down } from '../lifecycle/down.ts';
import { hasJobFailed } from '../lifecycle/job-status.ts';
import { isOnlyAReport } from '../lifecycle/judge-guards.ts';
import { unheardFindings } from '../report/results.ts';

export async function postStep(world: World): Promise<StepResult> {
  const { STATE_session_folder: folder, STATE_session_id: id, INPUT_JOB_STATUS: status } = world.env;
  const session = folder && existsSync(folder) ? openSession(folder) : undefined;
  // The job may have run `kindguard down` itself, and may even have started another cluster of that name.
  if (!session || session.id !== id) return { title: 'post', findings: [] };
  const unheard = unheardFindings(session);
  const jobFailed = hasJobFailed(status);
  const [findings, habits] = await Promise.all([
    down(world, session, jobFailed),
    status === 'failure' && session.ready ? findKindActionHabits(world, session) : [],
  ]);
  // A guard that was asked earlier mostly says the same again now.
  const said = new Set(findings.map(gistOf));
  const relayed = unheard.filter((finding) => !said.has(gistOf(finding)));
  return {
    title: `post ${session.clusterName}`,
    findings,
    relayed: [...relayed, ...habits],
    jobFailed,
    reportOnly: isOnlyAReport(findings, jobFailed),
  };
}

const gistOf = ({ check, subject, outcome }: Finding): string => `${check} ${subject} ${outcome}`;
