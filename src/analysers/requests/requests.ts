import type { Analyser } from '../analyser.ts';
import { refusalLinks, refusalProblems } from './refusals.ts';
import { rewritingProblems } from './rewritings.ts';

/** Requests that were refused, and objects that are rewritten without end. */
export const requests: Analyser = {
  name: 'the audit log',
  problems: (recording) => [...refusalProblems(recording).map(({ cause }) => cause), ...rewritingProblems(recording)],
  links: refusalLinks,
};
