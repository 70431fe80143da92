/** Of a value with several lines. A shorter one is a bracket or a keyword. */
const shortestLine = 8;

/** A larger value is a file, which no program puts into a URL, and each spelling of it would cost its size in memory. */
const longestWord = 4096;
const longestPassword = 256;

/** The ways in which programs print a value. */
export function spellingsOf(value: string): string[] {
  const wholes = [...new Set([value.trim(), value])];
  // A log puts a time before each line, so a value of several lines is also removed line by line.
  const lines = value.includes('\n') ? value.split('\n').flatMap((line) => tellingLine(line.trim())) : [];
  if (value.length > longestWord) return [...[...wholes, ...lines].flatMap(inJson), base64(Buffer.from(value))];
  const escaped = wholes.flatMap((whole) => [whole, ...escapes.map((escape) => escape(whole.toWellFormed()))]);
  // A structured log quotes what was escaped already, and a diff or an error may quote that log.
  const quoted = [...new Set([...escaped, ...lines].flatMap(inJson))];
  return [...(value.length > longestPassword ? quoted : quoted.flatMap(inJson)), ...wholes.flatMap(asBytes)];
}

// The frame of a PEM block stays, for the shapes to find, and so does the bare structure of YAML.
const tellingLine = (line: string): string[] =>
  line.length < shortestLine || /^-----|^[a-zA-Z]{1,14}:$|^apiVersion: v1$/.test(line) ? [] : [line];

const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0');
const unicodeEscape = (unit: string): string => `\\u${hex(unit.charCodeAt(0), 4)}`;

const json = (text: string): string => JSON.stringify(text).slice(1, -1);
const goJson = (text: string): string => json(text).replaceAll(/[&<>\u2028\u2029]/g, unicodeEscape);
const inJson = (text: string): string[] => [text, json(text), goJson(text)];

/** Encoders differ in the punctuation that they leave alone. */
const percent = (kept: string, space = '%20') => {
  const encode = (character: string) => Buffer.from(character).toString('hex').toUpperCase().replaceAll(/../g, '%$&');
  return (text: string) =>
    text.replaceAll(/[^\w.-]/gu, (each) => (kept.includes(each) ? each : each === ' ' ? space : encode(each)));
};

const markup = (quote: string, apostrophe: string) => {
  const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': quote, "'": apostrophe };
  return (text: string) => text.replaceAll(/[&<>"']/g, (each) => entities[each] ?? each);
};

const escapes: ((text: string) => string)[] = [
  json,
  goJson,
  // Python's JSON, PHP's, and Go's %q.
  (text) => json(text).replaceAll(/[^ -~]/g, unicodeEscape),
  (text) =>
    json(text)
      .replaceAll(/[^ -~]/g, unicodeEscape)
      .replaceAll('/', '\\/'),
  (text) => json(text).replaceAll(String.raw`\u00`, String.raw`\x`),
  // Go's query, path segment, path and password: https://pkg.go.dev/net/url
  percent('~', '+'),
  percent('~$&+=:@'),
  percent('~$&+,/:;=@'),
  percent('~$&+,;='),
  // JavaScript's component, a form, Python's quote, and the strictest.
  percent("~!'()*"),
  percent('*', '+'),
  percent('~/'),
  percent('~'),
  markup('&#34;', '&#39;'),
  markup('&quot;', '&apos;'),
  // Between single quotes: in YAML, in a shell's trace, and in Python.
  (text) => text.replaceAll("'", "''"),
  (text) => text.replaceAll("'", String.raw`'\''`),
  (text) => text.replaceAll(/['\\]/g, String.raw`\$&`),
];

const base64 = (bytes: Buffer): string => bytes.toString('base64');

function asBytes(value: string): string[] {
  const bytes = Buffer.from(value);
  // Within a longer text, such as `user:password`, base64 spells it in one of three ways, less the mixed ends.
  const within = [0, 1, 2]
    .map((skipped) => bytes.subarray(skipped))
    .map((rest) => base64(rest).slice(0, Math.floor((rest.length * 4) / 3)))
    .filter(({ length }) => length >= 8);
  const urlSafe = within.map((each) => each.replaceAll('+', '-').replaceAll('/', '_'));
  // Go prints a Secret's data as numbers.
  const numbers = bytes.length >= 8 ? [bytes.toString('hex'), bytes.join(' ')] : [`[${bytes.join(' ')}]`];
  return [base64(bytes), ...within, ...urlSafe, ...numbers];
}
