import { rmSync } from 'node:fs';
import type { Finding } from '../base/finding.ts';
import type { World } from '../base/world.ts';
import { findKindActionHabits } from '../github/kind-action-habits.ts';
import { savedSessionToEnd } from '../lifecycle/lost-session.ts';
import { annotatedFailures, unannotatedFindings } from '../report/results.ts';
import type { CommandResult } from './command.ts';
import { endSession } from './down.ts';

export async function postStep(world: World): Promise<CommandResult> {
  const {
    STATE_session_folder: folder,
    STATE_session_id: id,
    STATE_session: record,
    INPUT_JOB_STATUS: status,
  } = world.env;
  const ending = folder && id ? await savedSessionToEnd(world, { folder, id, record }) : undefined;
  if (!ending) return { title: 'post', findings: [] };
  const { session } = ending;
  const [unannotated, failures] = [unannotatedFindings(session), annotatedFailures(session)];
  const [ended, habits] = await Promise.all([
    endSession(world, ending, status),
    status === 'failure' && session.state === 'ready' ? findKindActionHabits(world, session) : [],
  ]);
  if (session.endNotice) rmSync(session.endNotice, { force: true });
  // A guard that was asked earlier mostly says the same again now.
  const said = new Set(ended.findings.map(gistOf));
  const isNews = (finding: Finding) => !said.has(gistOf(finding));
  const relayed = [...unannotated.filter(isNews), ...habits];
  return { ...ended, title: `post ${session.clusterName}`, relayed, earlier: failures.filter(isNews) };
}

const gistOf = ({ check, subject, outcome }: Finding): string => `${check} ${subject} ${outcome}`;
