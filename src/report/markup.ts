// The summary is HTML within Markdown, where Markdown's own signs mean nothing. Foreign text is never escaped: the runner
// masks the file as it is written, and would not find a value in a spelling of ours. What HTML would act on is set as code.
// https://github.com/actions/runner/blob/main/src/Sdk/DTLogging/Logging/ValueEncoders.cs
import { printable } from './inert.ts';
import { wholeLines } from './whole-lines.ts';

const longest = { cell: 700, quote: 3000 };

export const table = (rows: string[][]): string =>
  rows.length === 0
    ? ''
    : `<table>${rows.map((row) => `<tr>${row.map((each) => `<td>${each}</td>`).join('')}</tr>`).join('')}</table>`;

export const list = (items: string[]): string =>
  items.length === 0 ? '' : `<ul>${items.map((item) => `<li>${item}</li>`).join('')}</ul>`;

export const folded = (label: string, html: string): string =>
  html && `<details><summary>${label}</summary>${html}</details>`;

export const section = (heading: string, blocks: string[]): string[] =>
  blocks.some(Boolean) ? [`#### ${heading}`, ...blocks] : [];

/** Foreign text of several lines. */
export function quote(text: string): string {
  const lines = withoutLongFences(wholeLines(text, longest.quote));
  const fence = ticksAround(lines, 3);
  return lines && asMarkdown(`${fence}\n${lines}\n${fence}`);
}

export const code = (text: string): string => `<code>${inline(text)}</code>`;

/** Foreign text within HTML. */
export function inline(text: string, limit = longest.cell): string {
  const line = asOneLine(text, limit);
  return activeInHtml.test(line) ? asMarkdown(codeSpan(line, Infinity)) : line;
}

/** Foreign text within Markdown. */
export function codeSpan(text: string, limit = longest.cell): string {
  const line = withoutLongFences(asOneLine(text, limit));
  const ticks = ticksAround(line, 1);
  return `${ticks} ${line} ${ticks}`;
}

export const link = (url: string, html: string): string =>
  `<a href="${printable(url).replaceAll(/[\s"<>]/g, encodeURIComponent)}">${html}</a>`;

// A tag, an entity, and what GitHub turns into a mention or a formula.
const activeInHtml = /<[a-z/!?]|&[a-z#]|\B@\w|\$.*\$/i;

const asOneLine = (text: string, limit: number): string => wholeLines(text, limit).replaceAll('\n', ' ');

const ticksAround = (text: string, least: number): string =>
  '`'.repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));

// cmark-gfm counts only so many backticks, so a longer row would end any code.
const withoutLongFences = (text: string): string =>
  text.replaceAll(/^.*`{80}.*$/gm, '(a line of backticks is left out)');

// A blank line ends a block of HTML, and the closing tag begins the next.
const asMarkdown = (markdown: string): string => `<div>\n\n${markdown}\n\n</div>`;
