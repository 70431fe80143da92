import { ranked } from '../../base/choice.ts';
import { abridged } from '../../base/text.ts';
import { causeIn } from '../../kube/flux-phrases.ts';
import { hostsIn } from './hosts.ts';
import { lastWordsOf } from './last-words.ts';
import type { LoggedError, LogLine, RunLog } from './run-log.ts';
import { statementsOf, type Statement } from './statements.ts';

export const digestLimits = { tail: 8, errors: 200, text: 600 };

const changing =
  /(\b\d{1,3}(?:\.\d{1,3}){3}\b)|\b[\da-f]{8}-[\da-f-]{27}\b|-[b-df-hj-np-tv-xz24-9]{5}\b|\b(?=[a-z]*\d)[a-z\d]{8,}\b|\d[\d.]*(?:[nµum]?s|[mh](?=\d))?/gi;

/** The same for lines that differ only in a time, an id, a counter or a port. An address tells two peers apart. */
export const foldKey = (text: string): string =>
  text
    .slice(0, 1000)
    .replace(changing, (_, address?: string) => address ?? '#')
    .replace(/#+/g, '#');

interface Reading {
  /** When the run ended, if it has. */
  endedAt?: number;
  /** Its lines can quote Helm values, so a failure only chooses a fixed phrase, and the rest is dropped. */
  quotesValues?: boolean;
}

/** What one run's log comes to. */
export function digestOf(
  lines: Iterable<[at: number, line: string]>,
  { endedAt, quotesValues }: Reading = {},
): Pick<RunLog, 'tail' | 'lastWords' | 'errors' | 'warnings' | 'named'> {
  const said = statementsOf(lines);
  const kept = quotesValues ? said.filter(({ isFailure }) => isFailure).map(asFixedPhrase) : said;
  const last = lastWordsOf(kept, endedAt);
  return {
    tail: tailOf(kept).map(show),
    lastWords: last && { ...show(last), saysWhy: last.saysWhy },
    errors: folded(kept.filter(({ isFailure }) => isFailure)),
    warnings: folded(kept.filter(({ level }) => level === 'warning')),
    named: kept.flatMap(({ at, text, name }) => (name === undefined ? [] : { at, text, name })),
  };
}

const asFixedPhrase = ({ at, level, isFailure, name, text }: Statement): Statement => ({
  ...{ at, level, isFailure, name },
  text: causeIn('Failed', text) ?? 'an error whose text may quote Helm values',
});

function tailOf(statements: Statement[]): Statement[] {
  const tail = new Map<string, Statement>();
  for (const statement of statements.slice(-5000).reverse()) {
    const key = foldKey(statement.text);
    if (!tail.has(key) && tail.set(key, statement).size === digestLimits.tail) break;
  }
  return [...tail.values()].reverse();
}

function folded(statements: Statement[]): LoggedError[] {
  const all = [...Map.groupBy(statements, ({ text }) => foldKey(text)).values()].flatMap((alike) => {
    const [first, latest] = [alike[0], alike.at(-1)];
    return first && latest ? { alike, first, latest } : [];
  });
  return ranked(all, ({ alike, latest }) => [alike.length > 1, isDeclared(latest), latest.at])
    .slice(0, digestLimits.errors)
    .sort((a, b) => a.first.at - b.first.at)
    .map(({ alike, first: { at: firstAt }, latest }) => {
      const gaps = alike.slice(1).map(({ at }, index) => at - (alike[index]?.at ?? at));
      // Lines of one burst would make the next seem overdue at once.
      const repeats = { count: alike.length, firstAt, lastGap: gaps.findLast((gap) => gap > 100) ?? gaps[0] };
      const names = [...new Set(alike.flatMap(({ name }) => name ?? []))];
      return {
        ...show(latest),
        ...repeats,
        isDeclared: isDeclared(latest),
        names: names.length > 0 ? names : undefined,
      };
    });
}

const isDeclared = ({ level }: Statement): boolean => level === 'error' || level === 'fatal';

function show({ at, text, aside = '' }: Statement): LogLine {
  const hosts = hostsIn(`${text.slice(0, 2048)} ${aside.slice(0, 2048)}`);
  const shown = abridged(text.replaceAll(/\p{Cc}/gu, ' '), digestLimits.text).toWellFormed();
  return { at, text: shown, hosts: hosts.length > 0 ? hosts : undefined };
}
