import { fitsGlob } from '../base/glob.ts';
import { parseYaml } from '../base/yaml-source.ts';

// A template is no YAML until it is rendered, so templates, values and manifests are all read by their indentation.

/** A key, a value or both. A line has several where it holds `[…]` or `{…}`. */
export interface Entry {
  line: number;
  /** Without indentation, dash and comment. */
  text: string;
  /** The keys that lead to it, with its own. */
  path: string[];
  key?: string;
  /** Without quotes. It is empty for a key that opens a block. */
  value: string;
  /** The entries of each list item that it is in, the outermost first. */
  items: Entry[][];
  document: number;
  /** The named template that it is a part of. */
  helper?: string;
  /** It only steers the template, as `{{ if … }}` does. Its path is that of what follows. */
  isControl?: boolean;
}

interface Level {
  indent: number;
  key?: string;
  item?: Entry[];
}

const longestLine = 1000;
const beforeComment = /^(?:"[^"]*"|'[^']*'|[^#]|(?<=\S)#)*/;
const keyed = /^("[^"]*"|'[^']*'|[^\s"'{[][^\s]*?):(?: +(.*))?$/;
const control = /^\{\{-? *(?:(?:if|else|end|with|range|define)\b|\$\w+ :?=|\/\*)(?:(?!\}\}).)*(?:\}\})?$/;

export function outlineOf(text: string): Entry[] {
  const entries: Entry[] = [];
  let levels: Level[] = [];
  let controls: Entry[] = [];
  let document = 0;
  let helper: string | undefined;
  for (const [index, raw] of text
    .replace(/^\uFEFF/, '')
    .split('\n')
    .entries()) {
    const whole = beforeComment.exec(raw.slice(0, longestLine))?.[0].trimEnd() ?? '';
    const defined = /^\{\{-? *define "([^"]+)"/.exec(whole)?.[1];
    if (defined || /^---(?: |$)/.test(whole)) [levels, document, helper] = [[], document + 1, defined];
    if (!whole.trim() || whole.startsWith('---')) continue;

    const lead = /^ *(?:-(?: +|$))*/.exec(whole)?.[0] ?? '';
    const content = whole.slice(lead.length);
    const common = { line: index + 1, text: content, document, helper };
    if (control.test(content)) {
      const entry = { ...common, path: [], value: content, items: [], isControl: true };
      controls.push(entry);
      entries.push(entry);
      continue;
    }
    const isAction = content.startsWith('{{') && !lead.includes('-');
    const around = isAction ? aroundAction(levels, content, lead, entries) : (levels = entered(levels, lead));
    const [, quotedKey, rest = ''] = keyed.exec(content) ?? [undefined, undefined, content];
    const key = quotedKey === undefined ? undefined : unquoted(quotedKey);
    const written = rest.replace(/^&\S+ *|^[|>][-+\d]*$|^[[{]$/, '');
    const path = [...around, { key }].flatMap((level) => level.key ?? []);
    const items = around.flatMap(({ item }) => (item ? [item] : []));
    if (key !== undefined && !written) levels.push({ indent: lead.length, key });
    for (const each of controls) Object.assign(each, { path, items });
    controls = [];
    for (const [inner, value] of leavesOf(written)) {
      const entry = { ...common, path: [...path, ...inner], key: inner.at(-1) ?? key, value, items };
      for (const list of [entries, ...items]) list.push(entry);
    }
  }
  return entries;
}

/** A dash may stand in the column of its list's key, and is inside it all the same. */
function entered(levels: Level[], lead: string): Level[] {
  const dashes = [...lead.matchAll(/-/g)].map(({ index }): Level => ({ indent: index + 0.5, item: [] }));
  const own = dashes[0]?.indent ?? lead.length;
  return [...levels.filter(({ indent }) => indent < own), ...dashes];
}

/** What a line such as `{{ toYaml . | indent 8 }}` prints has an indentation of its own. */
function aroundAction(levels: Level[], content: string, lead: string, entries: Entry[]): Level[] {
  const previous = entries.findLast(({ isControl }) => !isControl);
  if (previous?.key !== undefined && !previous.value) return levels;
  const own = Number(/indent (\d+)/.exec(content)?.[1] ?? lead.length);
  return levels.filter(({ indent }) => indent < own);
}

function leavesOf(written: string): [string[], string][] {
  if (!/^[[{]/.test(written) || written.includes('{{')) return [[[], unquoted(written.replace(/,$/, ''))]];
  const leaves = (value: unknown, path: string[]): [string[], string][] =>
    typeof value === 'object' && value
      ? Object.entries(value).flatMap(([key, inner]) => leaves(inner, Array.isArray(value) ? path : [...path, key]))
      : [[path, typeof value === 'string' ? value : '']];
  try {
    return [[[], ''], ...leaves(parseYaml(written, { subject: '' }, { schema: 'failsafe' })[0]?.value, [])];
  } catch {
    return [[[], written]]; // It goes on in the next line.
  }
}

const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/, '$2');

const asGlob = (value: string): string => value.replaceAll(/\{\{.*?\}\}/g, '*');

/** Whether a value, which may hold actions of a template, can have been rendered as the text. */
export const mayRenderAs = (value: string, text: string): boolean =>
  value.includes('{{') ? fitsGlob(asGlob(value), text) : value === text;

/** The part of a value that is no action of a template. */
export const literalOf = (value: string): string => asGlob(value).replaceAll('*', '');

export const documentsOf = (entries: Entry[]): Entry[][] => [
  ...Map.groupBy(entries, ({ document }) => document).values(),
];

export const entryAt = (entries: Entry[], path: string): Entry | undefined =>
  entries.find((entry) => !entry.isControl && entry.value && entry.path.join('.') === path);
