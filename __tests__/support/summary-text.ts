const codeBlock = /^(`{3,80})(mermaid)?\n[^]*?^ *\1`*\s*?$/gm;
const codeSpan = /(`{1,80}) (?:(?!\1).)* \1/.source;
const ownTags = /<\/?(p|b|br|div|code|table|tr|td|ul|li|details|summary|a)>|<a href="[^"<>\s]*">/g;

const inertLines = [
  new RegExp(`^### \\S+ kindguard ${codeSpan}: [\\w ,]+$`),
  /^#### [\w ,()]+$/,
  new RegExp(`^${codeSpan}$`),
];

const isInertHtml = (block: string): boolean =>
  /^<(p|ul|table|details|\/div)>.*$/.test(block) && !/<[a-z/!?]|&[a-z#]|\B@\w/i.test(block.replaceAll(ownTags, ' '));

/** The blocks of a job summary in which Markdown or HTML would act on more than the sort of markup that kindguard writes. */
export const activeBlocks = (summary: string): string[] =>
  summary
    .replaceAll(codeBlock, '')
    .split('\n\n')
    .filter((block) => block && !isInertHtml(block) && !inertLines.some((pattern) => pattern.test(block)));
