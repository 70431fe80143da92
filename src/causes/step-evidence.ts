import type { Cause } from '../base/cause.ts';
import type { Evidence, Finding } from '../base/finding.ts';
import { shortSubject } from '../base/subject.ts';
import { times } from '../base/text.ts';
import { refsTo } from '../failures/steps.ts';
import { errorsAbout } from '../history/controllers.ts';
import { objectWith } from '../history/lineage.ts';
import { overlap } from '../history/spans.ts';
import { isCustomKind } from '../kube/discovery.ts';
import type { Recording } from '../recording/recording.ts';

const most = { causes: 3, errors: 3 };

type FailedStep = NonNullable<Finding['test']>;

/** What leads the finding of a failed step: its causes, in their order, and what the operators of its objects logged. */
export function whyStepFailed(name: string, step: FailedStep, causes: Cause[], recording?: Recording): Evidence[] {
  const told = causes.flatMap((cause): string[][] => {
    const { subject, message, remedy, victims, failures } = cause;
    const failure = failures?.find((each) => each.name === name && each.until === step.until);
    const label = failure?.isGuess ? 'Cause in what was applied' : 'Cause';
    if (failure) return [[`${label}: ${subject}: ${message}`, ...(remedy ? [`  Try: ${remedy}`] : [])]];
    const touches = overlap(cause, step) && [cause, ...victims].some((each) => step.subjects.includes(each.subject));
    return touches ? [[`Also seen during the test: ${subject}: ${message}`]] : [];
  });
  const lines = told.slice(0, most.causes).flat();
  const subjects = lines[0]?.startsWith('Cause:')
    ? step.subjects
    : [...new Set([...step.subjects, ...(step.applied ?? [])])];
  return [
    ...lines.map((text) => ({ text })),
    ...(recording ? operatorErrors(recording, { ...step, subjects }, lines) : []),
  ];
}

/** A resource whose status looks healthy has no problem, and so no cause that would quote these. */
function operatorErrors(recording: Recording, step: FailedStep, said: string[]): Evidence[] {
  return refsTo(recording, step.subjects, step)
    .flatMap(({ uid }) => objectWith(recording, uid) ?? [])
    .filter(({ resource }) => isCustomKind(resource))
    .flatMap((object) =>
      errorsAbout(recording, object, step)
        .filter(({ line }) => !said.some((each) => each.includes(line.text)))
        .reverse()
        .map(({ line: { text, count, at }, workload }): Evidence => ({
          source: 'log',
          at,
          heading: `What ${shortSubject(workload.subject)} logged about ${shortSubject(object.ref.subject)}`,
          text: count > 1 ? `${text} (${times(count)})` : text,
        })),
    )
    .slice(0, most.errors);
}
