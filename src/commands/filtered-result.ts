import { needsAttention } from '../base/finding.ts';
import type { Environment } from '../base/world.ts';
import type { TargetChoice } from '../kube/choose-target.ts';
import type { ClusterFilter } from '../recording/cluster-filter.ts';
import { chooseSession, listSessions, type Session } from '../session/session.ts';
import type { CommandResult } from './command.ts';

/** The session that the work is about by now, whose credentials its words may hold. The work reports a wrong choice. */
export function sessionAtWork(env: Environment, { clusterName, context }: TargetChoice): Session | undefined {
  try {
    const sessions = listSessions(env);
    if (context) return sessions.find((each) => each.context === context);
    return sessions.find(({ starter }) => starter?.pid === process.pid) ?? chooseSession(env, clusterName);
  } catch {
    return undefined;
  }
}

/** Filters all of a result but the value that the command was run for, such as a reference, which has to work. */
export async function filteredResult(
  { session, printed, findings, ...rest }: CommandResult,
  filter: ClusterFilter,
  within: number,
): Promise<CommandResult> {
  const isQuiet = !rest.explanation && !findings.some((each) => needsAttention(each) && each.check !== 'input');
  const { data } = await filter.apply({ ...rest, findings }, isQuiet ? 0 : within);
  // In JSON, that value is the message of a finding that passed.
  const shown = data.findings.map((each, index) => (printed && each.outcome === 'pass' && findings[index]) || each);
  return { ...data, findings: shown, session, printed };
}
