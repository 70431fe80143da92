import { rmSync } from 'node:fs';
import type { Finding } from '../base/finding.ts';
import type { World } from '../base/world.ts';
import { jobStatusOf } from '../github/job-status.ts';
import { findKindActionHabits, type HabitInputs } from '../github/kind-action-habits.ts';
import { takeState } from '../github/step-state.ts';
import { savedSessionToEnd } from '../lifecycle/lost-session.ts';
import { annotatedFailures, unannotatedFindings } from '../report/results.ts';
import type { Session } from '../session/session.ts';
import type { CommandResult } from './command.ts';
import { endSession } from './down.ts';

/** Of the inputs it reads only `job_status`. The others may be wrong: https://github.com/actions/runner/issues/2030 */
export async function postStep(world: World): Promise<CommandResult> {
  const { session: saved, inputs = '{}' } = await takeState(world);
  const ending = saved ? savedSessionToEnd(JSON.parse(saved) as Session) : undefined;
  if (!ending) return { title: 'post', findings: [] };
  const { session } = ending;
  const { status, doubt } = jobStatusOf(world.env);
  const [unannotated, failures] = [unannotatedFindings(session), annotatedFailures(session)];
  const [habits, ended] = await Promise.all([
    status === 'failure' && session.state === 'ready'
      ? findKindActionHabits(world, session, JSON.parse(inputs) as HabitInputs)
      : [],
    endSession(world, ending, status),
  ]);
  if (session.endNotice) rmSync(session.endNotice, { force: true });
  // A guard that was asked earlier mostly says the same again now.
  const said = new Set(ended.findings.map(gistOf));
  const isNews = (finding: Finding) => !said.has(gistOf(finding));
  return {
    ...ended,
    title: `post ${session.clusterName}`,
    relayed: [...unannotated.filter(isNews), ...habits, ...(doubt ? [assumedFailure(doubt)] : [])],
    earlier: failures.filter(isNews),
    // The job may well be green, and then nothing else would fail it for what a guard has found.
    reportOnly: ended.reportOnly && !doubt,
  };
}

const gistOf = ({ check, subject, outcome }: Finding): string => `${check} ${subject} ${outcome}`;

const assumedFailure = (doubt: string): Finding => ({
  check: 'job',
  subject: 'status',
  outcome: 'skipped',
  message: `it is not known, so the job is treated as failed: ${doubt}`,
});
