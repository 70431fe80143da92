import { beginning, sourceAt, type Place, type Sighting } from '../sighting.ts';
import { asMessage } from '../text.ts';
import { millisecondsOf, type Stretch } from '../times.ts';
import { childrenOf, textOf, type Element } from './xml.ts';

/** A `testsuite` that has cases, with what the rest of the file says of it. */
export interface Suite {
  element: Element;
  parent: Element;
  cases: Element[];
  ranIn: Stretch;
  /** How far ahead of UTC the file's times are, where they do not say. */
  zone: number;
}

export const failureOf = (testcase: Element): Element | undefined => childrenOf(testcase, 'failure', 'error')[0];

export const propertyOf = (suite: Element, name: string): string | undefined =>
  childrenOf(suite, 'properties')
    .flatMap(({ children }) => children)
    .find(({ attributes }) => attributes.name === name)?.attributes.value;

/** What every dialect says in the same way. It has no times yet. */
export function caseOf(testcase: Element): Sighting {
  const { name = '', classname, time, file, line } = testcase.attributes;
  const failure = failureOf(testcase);
  const isSkipped = childrenOf(testcase, 'skipped').length > 0;
  const flakes = childrenOf(testcase, 'flakyFailure', 'flakyError').length;
  const detail = textOf(failure);
  return {
    ...beginning(name, 0),
    suite: classname || undefined,
    outcome: failure ? 'failed' : isSkipped ? 'skipped' : testcase.isCutShort ? 'unfinished' : 'passed',
    duration: millisecondsOf(time),
    message: asMessage(failure?.attributes.message || detail),
    attempts: flakes > 0 && !failure ? flakes + 1 : undefined,
    places: [...placesIn(detail), ...sourceAt(file, line)],
  };
}

/** As bats, pytest and stack traces name them. */
function placesIn(detail: string): Place[] {
  const named = /in test file (.{1,500}), line (\d+)|(?:^|[\s(]|file:\/\/)([\w./-]{1,500}\.[a-z]{1,4}):(\d+)/gm;
  // Node's test runner wraps the failed assertion in an error of its own.
  return detail
    .split(/^\s*cause: /m)
    .reverse()
    .join('\n')
    .matchAll(named)
    .take(20)
    .flatMap(([, ofBats, batsLine, file, line]) => sourceAt(ofBats ?? file, batsLine ?? line))
    .toArray();
}
