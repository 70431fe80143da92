import { readFileSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { codeOf, InputError, messageOf } from './errors.ts';

export const mebibyte = 1024 * 1024;

/** Reads a text file that a user wrote. `subject` is the input, flag or key that named it. */
export function readUserFile(file: string, subject: string, limit = mebibyte): string {
  const refuse = (message: string, line?: number) => new InputError({ subject, message, file, line });
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    if (stats.isDirectory()) throw new Error('it is a folder');
    if (stats.size > limit) throw new Error(`it is larger than the limit of ${limit / mebibyte} MiB; split it`);
    bytes = readFileSync(file);
  } catch (error) {
    throw refuse(
      codeOf(error) === 'ENOENT'
        ? `${file} does not exist. Check the path, and that the repository is checked out first.`
        : `${file} cannot be read: ${messageOf(error)}.`,
    );
  }
  const text = legacyHookDecode(bytes, 'utf-8').replaceAll(/\r\n?/g, '\n');
  const damaged = text.search(/[\uFFFD\0]/);
  if (damaged >= 0)
    throw refuse('this is not UTF-8 text. Save the file as UTF-8.', text.slice(0, damaged).split('\n').length);
  return text;
}
