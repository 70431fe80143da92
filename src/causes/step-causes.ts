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
  const touches = (cause: Cause, subjects: string[]) =>
    overlap(cause, step) && [cause, ...cause.victims].some(({ subject }) => subjects.includes(subject));
  const lasted = (cause: Cause) => isBlamed(cause) || (cause.active && cause.until >= step.until - slack);
  const own = new Set([...causes.filter(isBlamed), ...causes.filter((cause) => touches(cause, step.subjects))]);
  // A step often looks at what an operator should make of an object, such as a pod or a node's label, and not at the object.
  const applied = [...own].some(lasted) ? [] : (step.applied ?? []);
  const isInstalled = (cause: Cause) =>
    overlap(cause, step) && applied.includes(cause.release?.replace('/', '/release/') ?? '');
  const subjects = [...new Set([...step.subjects, ...applied])];
  const logged = (said: string[]) => (recording ? operatorErrors({ ...step, subjects }, recording, said) : []);
  // What an operator logs about these objects says more than its most frequent error, which may be about another.
  const isOutdone = ({ reason }: Cause) => reason === 'repeated-error' && logged([]).length > 0;
  const suspects = causes.filter(
    (cause) => lasted(cause) && (touches(cause, applied) || isInstalled(cause)) && !isOutdone(cause),
  );
  const lines = [...suspects, ...own].slice(0, most.causes).flatMap((cause) => {
    const { subject, message, remedy } = cause;
    if (!lasted(cause)) return `Also seen during the test: ${subject}: ${message}`;
    const label = own.has(cause) ? 'Cause' : 'Cause in what was applied';
    return [`${label}: ${subject}: ${message}`, ...(remedy ? [`  Try: ${remedy}`] : [])];
  });
  return [...lines.map((text) => ({ text })), ...logged(lines)];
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
