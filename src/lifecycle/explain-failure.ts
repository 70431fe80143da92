import type { Cause, Explanation } from '../base/cause.ts';
import { messageOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import { inPhase, withDeadline, type World } from '../base/world.ts';
import type { Asking, Found } from '../diagnostics/find-causes.ts';
import { sessionTarget, type Target } from '../kube/target.ts';
import { wasRecorderStarted } from '../recording/recorder-process.ts';
import { hasApiAnswered, type Session } from '../session/session.ts';

const deadline = 40_000;

/** Never throws: a cause explains, and has no say in a status. After a signal the time belongs to the clean-up. */
export async function explainFailure(world: World, target: Target, asking: Asking): Promise<Partial<Found>> {
  if (world.signal.aborted) return {};
  try {
    // A green job never loads it.
    const { findCauses } = await import('../diagnostics/find-causes.ts');
    return await inPhase(world, 'Find the causes', (world) =>
      withDeadline(world, deadline, (world) => findCauses(world, target, asking)),
    );
  } catch (error) {
    return {
      explanation: {
        causes: [],
        unread: [`the recording: ${messageOf(error)}`],
        withoutCause: 'No cause could be looked for.',
      },
    };
  }
}

/** The same for a session, unless it records nothing or its cluster never answered. */
export async function explainSession(world: World, session: Session, asking: Asking = {}): Promise<Partial<Found>> {
  if (session.guards === 'off' || !hasApiAnswered(session) || !wasRecorderStarted(session)) return {};
  const target = await Promise.try(sessionTarget, session).catch(() => undefined); // Its kubeconfig may be gone.
  return target ? explainFailure(world, target, asking) : {};
}

/** Where any of the findings fails, adds the causes. A failed test leads with those that touch its step's objects. */
export async function withCauses(
  world: World,
  target: Target,
  findings: Finding[],
  { namespaces, startedAt = 0 }: { namespaces?: string[]; startedAt?: number } = {},
): Promise<{ findings: Finding[]; explanation?: Explanation }> {
  if (!findings.some(failsStep) || target.session?.guards === 'off') return { findings };
  const { explanation, recording } = await explainFailure(world, target, { findings, namespaces });
  if (!explanation) return { findings };
  const { whyStepFailed } = await import('../causes/step-evidence.ts');
  const led = findings.map((finding): Finding => {
    const { check, subject, test, evidence = [] } = finding;
    if (check !== 'checks' || !test || !failsStep(finding)) return finding;
    return { ...finding, evidence: [...whyStepFailed(subject, test, explanation.causes, recording), ...evidence] };
  });
  // Where these failures have their causes, an older problem is another call's.
  const isTied = ({ failures }: Cause) => failures !== undefined;
  const isOwn = (cause: Cause) => isTied(cause) || cause.since >= startedAt;
  const causes = explanation.causes.some(isTied) ? explanation.causes.filter(isOwn) : explanation.causes;
  return { findings: led, explanation: { ...explanation, causes } };
}
