import type { Fields } from '../../base/fields.ts';
import { looksSecret } from '../../credentials/redaction.ts';
import { levelNamed, type Level, type Line } from './line.ts';

// The fields of a structured line: JSON, or `key=value` pairs.

const levelKeys = ['level', 'lvl', 'severity', 'levelname', 'log.level', 'LogLevel', 'level_name', '@level', '@l', 's'];
const messageKeys = ['msg', 'message', 'Message', '@message', '@m', '@mt', 'event', 'log'];
const errorKeys = [
  ...['error', 'err', 'Error', 'error.message', 'errmsg', 'panic', 'exception', 'Exception', '@x'],
  ...['exc_info', 'stack_trace', 'thrown'],
];
const frameKey =
  /^(?:@.*|t|ts|time|timestamp|asctime|v|pid|hostname|caller|source|file|func|line|logger.*|thread.*|stack.*|level.*|controller.*|reconcileID|(?:trace|span|request)_?id)$/i;
const hostKey = /(?:host|addr|address|url|uri|endpoint|server|target|upstream|service|broker|peer)$/i;

const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;
const isScalar = (value: unknown): value is string | number => typeof value === 'string' || typeof value === 'number';

export function jsonFields(text: string): Fields | undefined {
  if (!text.startsWith('{')) return undefined;
  try {
    if (text.endsWith('}')) return JSON.parse(text) as Fields;
  } catch {
    // A console logger repeats keys and breaks lines, and a very long line has lost its end.
  }
  const pairs = [...text.matchAll(/"([\w.@]{1,40})": ?("(?:[^"\\]|\\.)*"|\d+)/g)].reverse();
  return pairs.length < 2
    ? undefined
    : Object.fromEntries(pairs.map(([, key = '', value = '']) => [key, unquoted(value)]));
}

/** Undefined unless the text is nothing but pairs. */
export function logfmtFields(text: string): Fields | undefined {
  const pair = /([\w.@/-]{1,60}|"[\w .-]{1,60}")=("(?:[^"\\]|\\.)*"|\{.{0,500}?\}(?= |$)|\[.{0,500}?\](?= |$)|\S*)\s*/y;
  const pairs: [string, string][] = [];
  while (pair.lastIndex < text.length) {
    const [, key, value = ''] = pair.exec(text) ?? [];
    if (key === undefined) return undefined;
    pairs.push([unquoted(key), unquoted(value)]);
  }
  return Object.fromEntries(pairs);
}

export function unquoted(text: string): string {
  if (!text.startsWith('"')) return text;
  try {
    return text.includes('\\') ? String(JSON.parse(text)) : text.replace(/^"|"$/g, '');
  } catch {
    // Go has escapes that JSON lacks.
    return text.slice(1, -1).replaceAll('\\"', '"');
  }
}

/** `frame` is what the line says outside of its fields. Undefined if there is neither a message nor an error. */
export function lineOf(outer: Fields, frame: Partial<Line> = {}): Line | undefined {
  // Rust's tracing and MongoDB nest theirs.
  const nested = outer.fields ?? outer.attr;
  const fields = isFields(nested) ? { ...nested, ...outer } : outer;
  const level = frame.level ?? levelOf(fields);
  const message = frame.text ?? messageKeys.map((key) => fields[key]).find((value) => typeof value === 'string');
  const error = errorKeys.map((key) => errorText(fields[key])).find(Boolean);
  if (message === undefined && !error) return level && { level, text: details(fields) };
  const isFailure = level !== undefined && level !== 'info';
  let text = message ?? '';
  if (error && !text.includes(error)) text = text ? `${text.replace(/[:.]\s*$/, '')}: ${error}` : error;
  else if (!error && isFailure) text = `${text} ${details(fields)}`;
  return { text: text.trim(), level, hasError: Boolean(error), aside: hostFields(fields), name: reconciled(fields) };
}

function levelOf(fields: Fields): Level | undefined {
  const value = levelKeys.map((key) => fields[key]).find(isScalar);
  if (typeof value !== 'number') return value === undefined ? undefined : levelNamed(value);
  // pino and bunyan count in tens. Below that it is a verbosity, and above it another logger's scale.
  if (value === 60) return 'fatal';
  if (value === 50) return 'error';
  return value === 40 ? 'warning' : value < 40 ? 'info' : undefined;
}

function errorText(value: unknown, depth = 0): string | undefined {
  if (typeof value === 'string')
    return /^(?:<nil>|nil|null|none|false|0)?$/i.test(value) ? undefined : withoutStack(value);
  if (!isFields(value) || depth > 5) return undefined;
  const keys = ['message', 'msg', 'errmsg', 'exception_message', 'stack', 'code', '0'];
  const own = keys.map((key) => errorText(value[key], depth + 1)).find(Boolean);
  const cause = errorText(value.cause, depth + 1);
  return own && cause && !own.includes(cause) ? `${own}: ${cause}` : (own ?? cause);
}

function withoutStack(text: string): string {
  if (!text.includes('\n')) return text;
  const lines = text.split('\n').filter((line) => /^\S/.test(line));
  if (text.startsWith('Traceback ')) return lines.at(-1) ?? text;
  const root = lines.findLast((line) => line.startsWith('Caused by: '))?.slice('Caused by: '.length);
  return root ?? text.split(/\n\s+at |\n+goroutine \d/, 1).join();
}

/** Where no field is called an error, the reason is in one of the others. */
function details(fields: Fields): string {
  const isDetail = (key: string) =>
    !frameKey.test(key) && !levelKeys.includes(key) && !messageKeys.includes(key) && !looksSecret(key);
  return Object.entries(fields)
    .flatMap(([key, value]) => (isScalar(value) && value !== '' && isDetail(key) ? `${key}=${value}` : []))
    .join(' ');
}

function hostFields(fields: Fields): string | undefined {
  const keys = Object.keys(fields).filter((key) => typeof fields[key] === 'string' && hostKey.test(key));
  return keys.map((key) => `host=${String(fields[key])}`).join(' ') || undefined;
}

function reconciled(fields: Fields): string | undefined {
  const { namespace, name } = fields;
  const isController = Object.keys(fields).some((key) => /^(?:controller|reconcile)/.test(key));
  if (typeof name === 'string' && name && (namespace || isController))
    return typeof namespace === 'string' && namespace ? `${namespace}/${name}` : name;
  // Older controllers give a key of their queue, under a field of any name.
  const found = Object.entries(fields).find(
    ([key, value]) =>
      typeof value === 'string' &&
      /^[a-z\d-]{1,63}\/[a-z\d][a-z\d.-]{0,252}$/.test(value) &&
      !frameKey.test(key) &&
      !/version|type|path|image|group|reflector/i.test(key) &&
      !/\.go$|\/v\d\w*$/.test(value),
  );
  return found?.[1] as string | undefined;
}
