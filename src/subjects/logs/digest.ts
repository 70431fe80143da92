import { shortened } from '../../base/text.ts';
import { hostsIn } from './hosts.ts';
import { LastWords } from './last-words.ts';
import type { LoggedError, LogLine, RunLog } from './run-log.ts';
import { Statements, type Statement } from './statements.ts';

export const digestLimits = { tail: 8, errors: 12, names: 10, errorText: 600, tailText: 240 };

// Texts are filtered when they are written, when more Secrets are known and few lines are left. Until then they are
// held up to a length; what stands near that cut may be part of a credential, and is never shown.
const heldText = 4096;
const nearCut = 2048;

interface Repeats extends Pick<LoggedError, 'count' | 'firstAt' | 'lastGap'> {
  latest: Statement;
  names: Set<string>;
}

const changing =
  /(\b\d{1,3}(?:\.\d{1,3}){3}\b)|\b[\da-f]{8}-[\da-f-]{27}\b|-[b-df-hj-np-tv-xz24-9]{5}\b|\b(?=[a-z]*\d)[a-z\d]{8,}\b|\d[\d.]*(?:[nµum]?s|[mh](?=\d))?/gi;

/** The same for lines that differ only in a time, an id, a counter or a port. An address tells two peers apart. */
export const foldKey = (text: string): string =>
  text
    .slice(0, 1000)
    .replace(changing, (_, address?: string) => address ?? '#')
    .replace(/#+/g, '#');

/** What is kept of one run's log. Its size does not depend on the log's. */
export class Digest {
  /** Each only grows, so that a writer can tell what has changed. */
  readonly counts = { statements: 0, failures: 0, kindsOfFailure: 0 };
  readonly #statements = new Statements((statement) => this.#keep(statement));
  readonly #tail = new Map<string, Statement>();
  readonly #errors = new Map<string, Repeats>();
  readonly #lastWords = new LastWords();
  readonly #reduce: (statement: Statement) => Statement | undefined;

  /** `reduce` is for a program whose own words must not be kept. */
  constructor(reduce = (statement: Statement): Statement | undefined => statement) {
    this.#reduce = reduce;
  }

  add(at: number, line: string): void {
    this.#statements.add(Math.floor(at), line);
  }

  /** There is no more to read for now. */
  flush(): void {
    this.#statements.flush();
  }

  summary(filter: (text: string) => string, endedAt?: number): Pick<RunLog, 'tail' | 'lastWords' | 'errors'> {
    this.flush();
    const shown = (statement: Statement, limit = digestLimits.errorText) => show(statement, filter, limit);
    const last = this.#lastWords.at(endedAt);
    return {
      tail: [...this.#tail.values()].map((statement) => shown(statement, digestLimits.tailText)),
      lastWords: last && { ...shown(last.statement), saysWhy: last.saysWhy },
      errors: [...this.#errors.values()].map(({ latest, names, ...repeats }) => ({
        ...shown(latest),
        ...repeats,
        isDeclared: isDeclared(latest),
        names: names.size > 0 ? [...names].map((name) => filter(name)) : undefined,
      })),
    };
  }

  #keep(whole: Statement): void {
    const statement = this.#reduce(held(whole));
    if (!statement) return;
    const key = foldKey(statement.text);
    this.counts.statements++;
    this.#lastWords.add(statement);
    this.#tail.delete(key);
    this.#tail.set(key, statement);
    for (const oldest of this.#tail.keys()) if (this.#tail.size > digestLimits.tail) this.#tail.delete(oldest);
    if (statement.isFailure) this.#count(key, statement);
  }

  #count(key: string, statement: Statement): void {
    const { at, name } = statement;
    this.counts.failures++;
    let repeats = this.#errors.get(key);
    if (repeats) {
      // Lines of one burst would make the next seem overdue at once.
      if (at - repeats.latest.at > 100 || repeats.lastGap === undefined) repeats.lastGap = at - repeats.latest.at;
    } else {
      this.counts.kindsOfFailure++;
      this.#makeRoom(at);
      repeats = { latest: statement, count: 0, firstAt: at, names: new Set() };
      this.#errors.set(key, repeats);
    }
    repeats.count++;
    repeats.latest = statement;
    if (name === undefined || name.length > 320) return;
    repeats.names.delete(name);
    repeats.names.add(name);
    for (const oldest of repeats.names) if (repeats.names.size > digestLimits.names) repeats.names.delete(oldest);
  }

  /** The one goes that has been quiet for longest, with patience for what is declared, and for what repeats. */
  #makeRoom(now: number): void {
    if (this.#errors.size < digestLimits.errors) return;
    const staleness = ({ latest, count }: Repeats) =>
      (now - latest.at + 1000) / ((isDeclared(latest) ? 10 : 1) * (count > 1 ? 30 : 1));
    const [key] = [...this.#errors].reduce((a, b) => (staleness(b[1]) > staleness(a[1]) ? b : a));
    this.#errors.delete(key);
  }
}

const isDeclared = ({ level }: Statement): boolean => level === 'error' || level === 'fatal';

function held(statement: Statement): Statement {
  const { text, aside = '' } = statement;
  if (text.length <= heldText && aside.length <= heldText) return statement;
  // A slice would keep the whole text in memory.
  return structuredClone({ ...statement, text: text.slice(0, heldText), aside: undefined });
}

function show({ at, text, aside }: Statement, filter: (text: string) => string, limit: number): LogLine {
  const isCut = text.length >= heldText;
  const filtered = isCut ? `${filter(text).slice(0, -nearCut)}…` : filter(text);
  const hosts = hostsIn(`${isCut ? text.slice(0, nearCut).replace(/\S+$/, '') : text} ${aside ?? ''}`);
  const oneLine = filtered.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return { at, text: shortened(oneLine, limit).toWellFormed(), hosts: hosts.length > 0 ? hosts : undefined };
}
