import type { Cause, FailedTest } from '../base/cause.ts';
import { counted } from '../base/text.ts';
import { clockTime } from '../base/time.ts';
import { code, inline, list, quote, table } from './markup.ts';
import { placeOf } from './text.ts';

const most = { tests: 5, victims: 8, rows: 10, sentence: 2000 };

/** What broke and where, what followed from it, what was seen, and what to try. */
export function causeInFull(cause: Cause): string {
  const { subject, message, victims, evidence, remedy, tests = [] } = cause;
  const place = placeOf(cause);
  const chain = victims.slice(0, most.victims).map((each) => `so ${code(each.subject)} ${inline(each.message)}`);
  const left = victims.length - chain.length;
  const seen = evidence.map(({ at, source, text }) =>
    [at !== undefined && clockTime(at), source?.padEnd('status'.length), text].filter(Boolean).join('  '),
  );
  return [
    ...tests.slice(0, most.tests).map(failedTest),
    tests.length > most.tests ? `<p>And ${counted(tests.length - most.tests, 'more test')}.</p>` : '',
    `<p><b>${code(subject)}: ${inline(message, most.sentence)}</b>${place && `<br>at ${code(place)}`}</p>`,
    list(left > 0 ? [...chain, `and ${counted(left, 'more object')}`] : chain),
    quote(seen.join('\n')),
    remedy ? `<p><b>Try:</b> ${inline(remedy, most.sentence)}</p>` : '',
  ].join('');
}

function failedTest(test: FailedTest, index: number): string {
  const { name, did, message } = test;
  const heading = `❌ Failed: <b>${inline(name)}</b>${placeOf(test) && ` at ${code(placeOf(test))}`}`;
  return index > 0
    ? `<p>${heading}</p>`
    : `<p>${heading}${did ? `<br>${inline(did)}` : ''}</p>${message ? quote(message) : ''}`;
}

export function causesInBrief(causes: Cause[]): string {
  const rows = causes
    .slice(0, most.rows)
    .map(({ since, subject, message }) => [clockTime(since), code(subject), inline(message)]);
  const left = causes.length - rows.length;
  return table(rows) + (left > 0 ? `<p>And ${left} more.</p>` : '');
}
