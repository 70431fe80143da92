import type { Cause, Explanation } from '../base/cause.ts';
import { counted, listed } from '../base/text.ts';
import { clockTime } from '../base/time.ts';
import { inert } from './inert.ts';
import { placeOf } from './text.ts';
import { wholeLines } from './whole-lines.ts';

const screenful = { blamed: 10, others: 10, tests: 5, victims: 8, evidence: 4 };

/** For a terminal or a job's log. */
export const renderCauses = (explanation: Explanation): string => render(explanation, screenful);

/** For a file, which is where one looks for those that the log left out. */
export const renderAllCauses = (explanation: Explanation): string =>
  render(explanation, { ...screenful, blamed: Infinity, others: Infinity, tests: Infinity, victims: Infinity });

/** One sentence: the run that this one was compared with, or why there was none. */
export function baselineNote({ comparedWith, whyNoBaseline }: Explanation): string | undefined {
  if (!comparedWith) return whyNoBaseline && `No baseline: ${whyNoBaseline}.`;
  const { commit } = comparedWith;
  return `Compared with the last green run${commit ? `, of commit ${commit.slice(0, 12)}` : ''}.`;
}

export const usualTitle = (usual: Cause[]): string =>
  `${counted(usual.length, 'problem')} that the last green run had too`;

function render(explanation: Explanation, most: typeof screenful): string {
  const { causes, usual = [], unread, withoutCause } = explanation;
  const [blamed, others] = [causes.filter((each) => each.isBlamed), causes.filter((each) => !each.isBlamed)];
  const more = (all: unknown[], shown: number, noun: string) =>
    all.length > shown ? `and ${counted(all.length - shown, `more ${noun}`)}` : [];
  const lines = [
    blamed.length === 0 ? withoutCause : [],
    blamed.slice(0, most.blamed).flatMap((cause, index) => inFull(cause, index === 0)),
    more(blamed, most.blamed, 'cause'),
    others
      .slice(0, most.others)
      .flatMap(({ subject, message, until, isOngoing, remedy, active }) => [
        `Also seen: ${subject}: ${message} (${isOngoing ? 'still going on' : `until ${clockTime(until)}`})`,
        ...(remedy && active && blamed.length === 0 ? [`  Try: ${remedy}`] : []),
      ]),
    more(others, most.others, 'problem'),
    usual.length > 0 ? `Usual: ${usualTitle(usual)}: ${listed([...new Set(usual.map(({ subject }) => subject))])}` : [],
    baselineNote(explanation) ?? [],
    unread.map((each) => `Not read: ${each}`),
  ];
  return inert(`${lines.flat().join('\n')}\n`);

  function inFull(cause: Cause, isFirst: boolean): string[] {
    const { subject, message, victims, remedy, evidence, tests = [] } = cause;
    const failed = tests
      .slice(0, most.tests)
      .flatMap((test, index) => [
        `Failed: ${test.name}   ${placeOf(test)}`.trimEnd(),
        ...(index === 0 && test.did ? [`  ${test.did}`] : []),
      ]);
    const news =
      isFirst || tests.length > 0 ? evidence.filter(({ text }) => !message.includes(text)).slice(0, most.evidence) : [];
    const details = [
      victims.slice(0, most.victims).map((victim) => `so ${victim.subject} ${victim.message}`),
      more(victims, most.victims, 'object'),
      remedy ? `Try: ${remedy}` : [],
      news.map(({ source, text }) => `Seen (${source}): ${wholeLines(text, 1000)}`),
    ];
    return [
      ...[failed, more(tests, most.tests, 'test')].flat(),
      `Cause: ${subject}: ${message}   ${placeOf(cause)}`.trimEnd(),
      ...details.flat().map((line) => `  ${line}`),
    ];
  }
}
