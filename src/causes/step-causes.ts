import type { Cause } from '../base/cause.ts';
import type { Evidence, Finding } from '../base/finding.ts';
import { times } from '../base/text.ts';
import type { Recording } from '../recording/recording.ts';
import { controllersOf, errorsAbout, seenResources } from '../subjects/custom-resources/controllers.ts';
import { overlap, shortSubject } from '../subjects/trouble.ts';

const most = { causes: 3, errors: 3 };

// A request is refused a moment before its step fails.
const slack = 5000;

type FailedStep = NonNullable<Finding['test']>;

/** What leads the finding of a failed step: the causes that touch its objects, and what their operators logged. */
export function whyStepFailed(name: string, step: FailedStep, causes: Cause[], recording?: Recording): Evidence[] {
  const isBlamed = ({ failedTests }: Cause) =>
    failedTests?.some(({ subject, until }) => subject === name && until === step.until) ?? false;
  const touches = (cause: Cause) =>
    overlap(cause, step) && [cause, ...cause.victims].some(({ subject }) => step.subjects.includes(subject));
  const own = [...causes.filter(isBlamed), ...causes.filter((cause) => !isBlamed(cause) && touches(cause))];
  const lines = own.slice(0, most.causes).flatMap((cause) => {
    const { subject, message, remedy, active, until } = cause;
    const wasOver = !isBlamed(cause) && !(active && until >= step.until - slack);
    if (wasOver) return `Also seen during the test: ${subject}: ${message}`;
    return [`Cause: ${subject}: ${message}`, ...(remedy ? [`  Try: ${remedy}`] : [])];
  });
  const logged = recording ? operatorErrors(step, recording, lines) : [];
  return [...lines.map((text) => ({ text })), ...logged];
}

/** A resource whose status looks healthy has no trouble, and so no cause that would quote these. */
function operatorErrors(step: FailedStep, recording: Recording, said: string[]): Evidence[] {
  const kinds = new Map(seenResources(recording).map(({ last: { state } }) => [state.subject, state]));
  return step.subjects
    .flatMap((subject) => {
      const state = kinds.get(subject);
      if (!state) return [];
      return errorsAbout(recording, subject, controllersOf(recording, state).workloads, step)
        .filter(({ error }) => !said.some((line) => line.includes(error.text)))
        .reverse()
        .map(({ error: { text, count, at }, workload }): Evidence => ({
          source: 'log',
          at,
          heading: `What ${shortSubject(workload)} logged about ${shortSubject(subject)}`,
          text: count > 1 ? `${text} (${times(count)})` : text,
        }));
    })
    .slice(0, most.errors);
}
