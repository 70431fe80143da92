import type { Finding } from '../base/finding.ts';
import { counted, listed } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import type { Note, Survey } from './survey.ts';

export const check = 'wait';

export const scopeOf = (namespaces: string[]): string => listed(namespaces) || 'all namespaces';

const mostFindings = 50;

const findingsAs = (outcome: Finding['outcome'], notes: Note[]): Finding[] =>
  notes.slice(0, mostFindings).map(({ subject, why }) => ({ check, subject, outcome, message: `it ${why}` }));

export function findingsOf(survey: Survey, namespaces: string[], span: { since: number; until: number }): Finding[] {
  const { ready, waiting, skipped, idle, empty } = survey;
  const remarks = [...findingsAs('warn', idle), ...findingsAs('skipped', skipped)];
  if (empty.length > 0) return [...empty.map(emptyFinding), ...remarks];

  const subject = scopeOf(namespaces);
  const took = formatDuration(span.until - span.since);
  if (waiting.length === 0) {
    const unjudged = skipped.length > 0 ? `, and ${skipped.length} not judged` : '';
    const message = `${counted(ready, 'object')} ready after ${took}${unjudged}`;
    return [...remarks, { check, subject, outcome: 'pass', message }];
  }

  const namesOf = (notes: Note[]) => notes.map((each) => each.subject);
  const failed = waiting.filter(({ isFinal }) => isFinal);
  const ordered = [...new Set([...failed, ...waiting])];
  const state =
    failed.length > 0 ? `${listed(namesOf(failed))} failed` : `still waiting for ${listed(namesOf(waiting))}`;
  return [
    ...remarks,
    {
      check,
      subject,
      outcome: 'fail',
      message: `after ${took}, ${state}`,
      evidence: ordered
        .slice(0, mostFindings)
        .map((each) => ({ source: 'status', text: `${each.subject}: it ${each.why}` })),
      // What was merely still on its way is not what failed the wait.
      test: { ...span, subjects: namesOf(failed.length > 0 ? failed : waiting) },
    },
  ];
}

const emptyFinding = ({ namespace, exists }: Survey['empty'][number]): Finding => ({
  check,
  subject: namespace,
  outcome: 'fail',
  message: 'this namespace has nothing to wait for',
  advice: [
    exists
      ? 'It has no workload, Service, claim or custom resource. Check that the install came first, and went there.'
      : 'It does not exist. Check its spelling, and that the install came first.',
  ],
});
