export const firstLine = (text: string): string => text.split('\n', 1).join();

export const lastLines = (text: string, count: number): string => text.split('\n').slice(-count).join('\n');

export const shortened = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;

export const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;

export const shellQuote = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;

export const oneLine = (text: string, limit: number): string => shortened(text.replaceAll(/\s+/g, ' ').trim(), limit);

/** As one line, without its middle: an error says what failed first, and why last. */
export function abridged(text: string, limit: number): string {
  const [line, end] = [oneLine(text, Infinity), Math.floor(limit / 3)];
  return line.length <= limit ? line : shortened(line, limit - end) + line.slice(-end).toWellFormed();
}

export const times = (count: number): string => (count === 1 ? 'once' : count === 2 ? 'twice' : `${count} times`);

/** The first few, and how many more there are. */
export const listed = (items: string[], most = 3): string =>
  items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
