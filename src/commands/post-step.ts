import { existsSync } from 'node:fs';
import { openSession } from '../base/session.ts';
import type { World } from '../base/world.ts';
import type { StepResult } from '../github/step.ts';
import { down } from '../lifecycle/down.ts';
import { hasJobFailed } from '../lifecycle/job-status.ts';
import { unheardFindings } from '../report/results.ts';

export async function postStep(world: World): Promise<StepResult> {
  const { STATE_session_folder: folder, STATE_session_id: id, INPUT_JOB_STATUS: status } = world.env;
  const session = folder && existsSync(folder) ? openSession(folder) : undefined;
  // The job may have run `kindguard down` itself, and may even have started another cluster of that name.
  if (!session || session.id !== id) return { title: 'post', findings: [] };
  const relayed = unheardFindings(session);
  return { title: `post ${session.clusterName}`, findings: await down(world, session, hasJobFailed(status)), relayed };
}
