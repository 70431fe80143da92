import { stripVTControlCharacters } from 'node:util';
import { jsonFields, lineOf, logfmtFields, unquoted } from './fields.ts';
import { levelNamed, type Line } from './line.ts';

/** Takes one line out of its logger's frame. One of no known format keeps its indentation. */
export function parseLine(raw: string): Line {
  const text = afterProgress((raw.includes('\x1b') ? stripVTControlCharacters(raw) : raw).trimEnd());
  return json(text) ?? klog(text) ?? logfmt(text) ?? zapConsole(text) ?? redis(text) ?? levelled(text) ?? plain(text);
}

/** A progress meter writes over its line, and an error follows its last figures with no break. */
function afterProgress(text: string): string {
  const start = text.lastIndexOf('\r') + 1;
  const figures = /^(?:[\d\s:.%-]|(?<=\d)[kMG](?!i?B)|[kKMG]i?B(?:\/s)?)*/;
  const withoutMeter = (meter: string) => (/%|[\d-]:[\d-]/.test(meter) ? '' : meter.trimStart());
  return start === 0 ? text : text.slice(start).replace(figures, withoutMeter);
}

function json(text: string): Line | undefined {
  const fields = jsonFields(text);
  return fields && lineOf(fields);
}

function klog(text: string): Line | undefined {
  const [header, letter = ''] = /^([IWEF])\d{4} [\d:.]+ +\d+ [^\]\s]+\] ?/.exec(text) ?? [];
  if (header === undefined) return undefined;
  const level = levelNamed(letter);
  const body = text.slice(header.length);
  const [quoted] = /^"(?:[^"\\]|\\.)*"(?= |$)/.exec(body) ?? [];
  const fields = quoted === undefined ? undefined : logfmtFields(body.slice(quoted.length + 1));
  if (!fields || quoted === undefined) return { level, text: body };
  // A value of several lines follows, indented.
  if (fields.err === '<') return { level, text: `${unquoted(quoted)}:` };
  return lineOf(fields, { level, text: unquoted(quoted) });
}

function logfmt(text: string): Line | undefined {
  const fields = /^[\w.@]+=/.test(text) ? logfmtFields(text) : undefined;
  return fields && lineOf(fields);
}

/** Time, level, and then logger, caller, message and fields, of which only the message is always there. */
function zapConsole(text: string): Line | undefined {
  const [header, name = ''] = /^\d[^\t]{5,40}\t([\w()-]+) *\t/.exec(text) ?? [];
  const level = levelNamed(name);
  if (header === undefined || !level) return undefined;
  const parts = text.slice(header.length).split('\t', 20);
  const fields = parts.length > 1 ? jsonFields(parts.at(-1) ?? '') : undefined;
  if (fields) parts.pop();
  while (parts.length > 1 && !parts[0]?.includes(' ')) parts.shift();
  return lineOf(fields ?? {}, { level, text: parts.join(' ') });
}

function redis(text: string): Line | undefined {
  const [header, mark] = /^\d+:[MCSX] \d\d \w{3} \d{4} [\d:.]+ ([.*#-]) /.exec(text) ?? [];
  if (header === undefined) return undefined;
  // Its highest level is for greetings, advice and fatal errors alike.
  const body = text.slice(header.length);
  return mark === '#' ? (levelled(body) ?? { text: body }) : { level: 'info', text: body };
}

const levelWord = new RegExp(
  [
    String.raw`(?<![\w=/."'-])(FATAL?|FTL|PANIC?|CRIT(?:ICAL)?|EMERG|SEVERE|ERR(?:OR?)?|WARN(?:ING)?|WRN|INFO?|DEBUG?|DBG|TRACE|NOTICE|LOG)(?![\w=/.'"-])`,
    String.raw`[[<(] ?([A-Za-z]{3,9}|[EWIF]) *[\]>)]`,
    String.raw`\[\w+:([a-z]{4,6})\]`,
    String.raw`(?<![\w=/."'-])([Ff]atal|[Ee]rror|[Ww]arn(?:ing)?|[Ii]nfo|[Dd]ebug|fail|crit)(?: error)?(?::| {2})`,
  ].join('|'),
  'g',
);

// Before a level come times, threads and the names of loggers, but no sentence.
const isFrame = (prefix: string): boolean =>
  !/(?:^|\s)[A-Za-z][a-z]+:? +[a-z]+\b|level\W*$|^[A-Za-z][a-z]+ $/i.test(
    prefix.replace(/\[[^\]]*\]|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|UTC|GMT|AM|PM)\b/g, '0'),
  ) || prefix === 'npm ';

// The rest of the frame: of nginx, of Spring, of log4j and Python, and anything in brackets.
const frameAfterLevel =
  /^(?:[\s\]:|!-]|\d+#\d+: (?:\*\d+ )?|\d+ --- (?=\[)|\[[^\]]{0,80}\](?=[\s:[])|\([\w-]{1,40}\)(?= )|[\w$]+(?:\.[\w$]+)+ +[:-] |==> )*/;

/** Any logger that puts a level before its message: Postgres, MySQL, nginx, log4j, Python's, and tools at a terminal. */
function levelled(text: string): Line | undefined {
  // A shell begins with the script and its line, which are no frame.
  if (/^\s+[^\s\d]|^\S+: (?:\S+: )?(?:line )?\d+: /.test(text)) return undefined;
  for (const match of text.slice(0, 140).matchAll(levelWord)) {
    const level = levelNamed(match[1] ?? match[2] ?? match[3] ?? match[4] ?? '');
    if (!level) continue;
    const prefix = text.slice(0, match.index);
    if (!isFrame(prefix)) return undefined;
    // With no frame to lose, `psql: error: …` and `Error: …` read best as they are.
    const rest = text.slice(match.index + match[0].length);
    const isBare = !/\d/.test(prefix) && (match[0].endsWith(':') || /^(?::|!| \w)/.test(rest));
    return { level, text: isBare ? text : rest.replace(frameAfterLevel, '') };
  }
  return undefined;
}

const leadingTime = /^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?\]?:? +/;

const plain = (text: string): Line => ({ text: text.replace(leadingTime, '') });
