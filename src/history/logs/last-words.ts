import { givesReason, isAboutShutdown, isVague } from './failure-words.ts';
import type { Statement } from './statements.ts';

interface Suspect {
  statement: Statement;
  weight: number;
  /** How much ordinary work the program has reported since. */
  linesSince: number;
}

const weights = { fatal: 6, error: 3, unlevelled: 2, warning: 1, info: 1, vague: 0 };

/** The failure that best explains why the program ended then, or else its last line. */
export function lastWordsOf(statements: Statement[], end = statements.at(-1)?.at ?? 0) {
  const suspect = statements.reduce(suspectAfter, undefined);
  const last = statements.at(-1);
  if (suspect && !isOutlived(suspect, end)) return { ...suspect.statement, saysWhy: true };
  return last && { ...last, saysWhy: false };
}

function suspectAfter(suspect: Suspect | undefined, statement: Statement): Suspect | undefined {
  if (!statement.isFailure) {
    if (suspect && !isAboutShutdown(statement.text)) suspect.linesSince++;
    return suspect && isOutlived(suspect, statement.at) ? undefined : suspect;
  }
  const weight = weightOf(statement);
  const isSequel = suspect?.linesSince === 0 && statement.at - suspect.statement.at < 3000;
  // Of failures in a row the weightiest counts. Once the program has gone on, any later error does.
  const needed = !suspect || isOutlived(suspect, statement.at) ? 0 : suspect.weight;
  const isFresh = !isSequel && weight > weights.vague && statement.level !== 'warning' && statement.level !== 'info';
  const isLikelier = weight >= needed || (isFresh && (needed < weights.fatal || suspect?.linesSince));
  return isLikelier ? { statement, weight, linesSince: 0 } : suspect;
}

function weightOf({ text, level }: Statement): number {
  return isVague(text) ? weights.vague : weights[level ?? 'unlevelled'] + (givesReason(text) ? 1 : 0);
}

/** A shutdown may take its grace period, and other threads have their say meanwhile. */
function isOutlived({ statement, weight, linesSince }: Suspect, now: number): boolean {
  const [lines, time] = weight >= weights.fatal ? [50, 15_000] : [10, 5000];
  return linesSince > lines || now - statement.at > (linesSince > 0 ? time : 45_000);
}
