import { reportsFailure } from './failure-words.ts';
import { parseLine } from './formats.ts';
import type { Line } from './line.ts';

/** One thing that a program said, in one line or, like a traceback, in many. */
export interface Statement extends Line {
  at: number;
  /** By its level or by its words. */
  isFailure: boolean;
}

const crash =
  /^(?:panic: |fatal error: |Exception in thread "main" |Unhandled [Ee]xception[.:] |thread '.*' (?:\(\d+\) )?panicked at |terminate called |PHP Fatal error: |Segmentation fault)/;
const exception =
  /^(?:Exception in thread ".*?" |Uncaught )?(?:[\w$]+\.)*[\w$]*(?:Error|Exception|Throwable)(?: \[\w+\])?(?::|$)|^\S+\.rb:\d+:in .* \([A-Z][\w:]+\)$/;
const cause = /^(?:Caused by: | ---> | {2,}\[cause\]: )(?=\S)/;
const usage = /^(?:usage|USAGE|Usage)(?::| of |$)/;
const namesFlag = /["' ]--?[a-z]/i;

const indentedError = /^\s+(?:\w*(?:Error|Exception)|ERROR|FATAL|error|fatal): \S/;

// Of Java and Node, Python, Ruby, Go, and native code; and the properties that Node prints of an error.
const stackFrame =
  /^\s+(?:at |\.\.\. \d|Suppressed: |File "|from \S+:\d|\S+\.\w+:\d+(?: \+0x\w+)?$|\w+: \S+,$|\[errors\]: )|^\s*\d+: +0x/;

// The unindented parts of stacks, and what runtimes print around them.
const scaffolding = new RegExp(
  [
    String.raw`^goroutine \d+ .*\]:$|^created by |^\[signal |^runtime stack:|^(?:main|runtime)\.[\w.]+$|^exit status \d+$`,
    String.raw`^[\w./@%-]+\.(?:\(\*?[\w.[\]]+\)\.)?[\w.[\]-]+\(.*\)$|^panic\(.*\)$|^[\w.-]+/[\w./@%-]+\.(?:\(\*?[\w.[\]]+\)\.)?[A-Za-z][\w.[\]]*$`,
    String.raw`^Node\.js v\d|^(?:node:|file://|/)\S+:\d+$|^throw |^Require stack:|^- /\S+$`,
    String.raw`^During handling of the above|^The above exception was|^\(Background on this error`,
    String.raw`^note: run with|^stack backtrace:|^(?:Try|Run|See|Use) .*(?:--help|-h\b)`,
    // Rules and brackets; and the body of a key, which no filter knows line by line.
    String.raw`^[^\p{L}\p{N}]*$|^[A-Za-z\d+/]{60,}={0,2}$|^[A-Za-z\d+/]+={1,2}$`,
  ].join('|'),
  'u',
);

// Postgres explains an error on lines of their own.
const explanation = /^[^a-z]{0,60}\b(?:DETAIL|HINT|STATEMENT|CONTEXT): {2}|^LINE \d+: /;

// eslint-disable-next-line no-control-regex -- these are what tells binary data from text
const unprintable = /[\0-\x08\x0e-\x1a\x1c-\x1f\ufffd]/g;

/** The lines of one statement are written at once. */
const burst = 1000;

const mostSequels = 3;

/** Joins lines into statements, and leaves out stacks and usage texts. */
export function statementsOf(lines: Iterable<[at: number, line: string]>): Statement[] {
  const statements: Statement[] = [];
  /** The latest, while the next lines may add to it. */
  let open: Statement | undefined;
  let within: 'traceback' | 'usage' | 'key' | undefined;
  /** The exception that the open one's next cause would have led to, and how many indented lines may still add to it. */
  let effect = '';
  let sequels = 0;
  let lastAt = 0;

  function add(at: number, raw: string): void {
    if (at - lastAt > burst) open = within = undefined;
    lastAt = at;
    if (isKey(raw) || (raw.slice(0, 200).match(unprintable)?.length ?? 0) > 2) return;
    const line = parseLine(raw);
    const { text, level } = line;
    const causeMark = cause.exec(text)?.[0];
    if (causeMark) addCause(at, text.slice(causeMark.length));
    else if (text.endsWith('Traceback (most recent call last):')) within = 'traceback';
    else if (level) {
      if (text) begin(at, line);
    } else if (usage.test(text)) beginUsage(at, text);
    else if (text === 'Caused by:') sequels = mostSequels;
    else if (stackFrame.test(text.slice(0, 500))) sequels = 0;
    else if (scaffolding.test(text.slice(0, 500)) || explanation.test(text)) return;
    else if (open?.isFailure && !within && continues(open.text, text)) {
      sequels--;
      // Go says a panic again when it was recovered and thrown anew.
      if (!open.text.includes(text.trim())) open.text += ` ${text.trim()}`;
    } else if (!/^\s/.test(text)) begin(at, line);
    else if (!open?.isFailure && !within && indentedError.test(text)) begin(at, parseLine(text.trim()));
  }

  function isKey(raw: string): boolean {
    if (/^\s*-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*$/.test(raw)) within = 'key';
    else if (within !== 'key') return false;
    if (raw.includes('-----END')) within = undefined;
    return true;
  }

  const continues = (start: string, text: string): boolean =>
    start.length < 1000 && (isUnfinished(start) || (sequels > 0 && /^\s/.test(text)));

  function begin(at: number, line: Line): void {
    const { text } = line;
    const isThrown = !line.level && (within === 'traceback' || exception.test(text.slice(0, 500)));
    const level = crash.test(text) ? 'fatal' : isThrown ? 'error' : line.level;
    const isFailure =
      level === 'fatal' || level === 'error' || line.hasError === true || (level !== 'info' && reportsFailure(text));
    // A usage text is full of such words. What some parsers print below it names the argument.
    if (within === 'usage' && !level && !(isFailure && (namesFlag.test(text) || text.includes(': ')))) return;
    statements.push((open = { ...line, at, level, isFailure }));
    [within, effect, sequels] = [undefined, text, mostSequels];
  }

  function addCause(at: number, root: string): void {
    if (!open?.isFailure) {
      begin(at, { text: root, level: 'error' });
      return;
    }
    // A root such as "Connection refused" leaves it to the one above to say to what.
    const message = root.slice(root.indexOf(': ') + 1).trim();
    open.aside = effect;
    open.text = effect.includes(message) || message.length > 40 ? root : `${root}, which led to ${effect}`;
    effect = root;
  }

  /** What stands right above a usage text is the complaint. */
  function beginUsage(at: number, text: string): void {
    if (open && !open.level && (open.isFailure || namesFlag.test(open.text)))
      Object.assign(open, { level: 'error', isFailure: true });
    else if (!open?.isFailure) begin(at, { text });
    [open, within] = [undefined, 'usage'];
  }

  for (const [at, line] of lines) add(at, line);
  return statements;
}

/** It announces what the next line says. .NET's console logger gives only a category, Spring and Redis a heading. */
const isUnfinished = (text: string): boolean =>
  /:$|validation errors? for \w+$|^(?:fail|crit): \S+\[\d+\]$|FAILED TO START$|CONFIG FILE ERROR.*\*$|at line \d+$|^.*>>> '.*'$/.test(
    text,
  );
