import type { Cause, Explanation } from '../base/cause.ts';
import { counted } from '../base/text.ts';
import { clockTime } from '../base/time.ts';
import { inert } from './inert.ts';
import { placeOf } from './text.ts';
import { wholeLines } from './whole-lines.ts';

const screenful = { active: 10, over: 10, victims: 8, evidence: 4 };

/** For a terminal or a job's log. */
export const renderCauses = (explanation: Explanation): string => render(explanation, screenful);

/** For a file, which is where one looks for those that the log left out. */
export const renderAllCauses = (explanation: Explanation): string =>
  render(explanation, { ...screenful, active: Infinity, over: Infinity, victims: Infinity });

function render({ causes, unread, watched }: Explanation, most: typeof screenful): string {
  const [active, over] = [causes.filter((each) => each.active), causes.filter((each) => !each.active)];
  const more = (all: unknown[], shown: number, noun: string) =>
    all.length > shown ? `and ${counted(all.length - shown, `more ${noun}`)}` : [];
  const lines = [
    active.length === 0 ? `No cause was found that is still so. ${watched}` : [],
    active
      .slice(0, most.active)
      .flatMap((cause, index) =>
        index > 0 && cause.isMinor ? `Lesser cause: ${cause.subject}: ${cause.message}` : inFull(cause, index === 0),
      ),
    more(active, most.active, 'cause'),
    over
      .slice(0, most.over)
      .map(({ subject, message, until }) => `Also seen: ${subject}: ${message} (${clockTime(until)})`),
    more(over, most.over, 'thing'),
    unread.map((each) => `Not read: ${each}`),
  ];
  return inert(`${lines.flat().join('\n')}\n`);

  function inFull(cause: Cause, isFirst: boolean): string[] {
    const { subject, message, victims, remedy, evidence } = cause;
    const news = isFirst ? evidence.filter(({ text }) => !message.includes(text)).slice(0, most.evidence) : [];
    const details = [
      victims.slice(0, most.victims).map((victim) => `so ${victim.subject} ${victim.message}`),
      more(victims, most.victims, 'object'),
      remedy ? `Try: ${remedy}` : [],
      news.map(({ source, text }) => `Seen (${source}): ${wholeLines(text, 1000)}`),
    ];
    return [
      `Cause: ${subject}: ${message}   ${placeOf(cause)}`.trimEnd(),
      ...details.flat().map((line) => `  ${line}`),
    ];
  }
}
