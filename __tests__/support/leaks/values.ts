import { hash } from 'node:crypto';

const [lower, digits] = ['abcdefghijklmnopqrstuvwxyz', '0123456789'];
const alphanumeric = lower + lower.toUpperCase() + digits;

const drawn = (characters: string, length: number) => (bytes: Buffer) =>
  [...bytes.subarray(0, length)].map((byte) => characters.charAt(byte % characters.length)).join('');

const alphabets = {
  alphanumeric: drawn(alphanumeric, 24),
  hex: (bytes: Buffer) => bytes.toString('hex', 0, 20),
  uuid: (bytes: Buffer) => bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  base64: (bytes: Buffer) => bytes.toString('base64', 0, 32).replace(/(.{6}).(.{12})./, '$1+$2/'),
  /** As a password manager makes them. */
  punctuation: drawn(`${alphanumeric}!#%&*+-=?@^_~.:/`, 20),
  lower: drawn(lower, 16),
  digits: drawn(digits, 18),
};

export type Alphabet = keyof typeof alphabets;

/** A value that only the name and the variable SEED decide, so that a failure can be repeated. */
export const randomValue = (name: string, alphabet: Alphabet): string =>
  alphabets[alphabet](hash('sha512', `${process.env.SEED ?? 1} ${name}`, 'buffer'));
