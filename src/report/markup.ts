// The summary is HTML within Markdown. Each block stays on one line, so that no text can end it.
import { shortened } from '../base/text.ts';
import { printable } from './inert.ts';

const longest = { cell: 300, quote: 3000 };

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

export const quote = (text: string): string => text && `<pre>${escaped(text, longest.quote)}</pre>`;

export const code = (text: string): string => `<code>${escaped(text)}</code>`;

/** Foreign text, cut to a length, with every character that Markdown or HTML acts on as a number. */
export const escaped = (text: string, limit = longest.cell): string =>
  shortened(printable(text), limit).replaceAll(
    /[\n&<>"'`*_~[\]\\|#$@!]|:(?=\S)/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
