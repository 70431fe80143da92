import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { codeOf, InputError, messageOf } from './errors.ts';

export const mebibyte = 1024 * 1024;

/** Reads a text file that a user wrote. `subject` is the input, flag or key that named it. */
export function readUserFile(file: string, subject: string, limit = mebibyte): string {
  const refuse = (message: string, line?: number) => new InputError({ subject, message, file, line });
  let bytes: Buffer;
  try {
    if (statSync(file).isDirectory()) throw new Error('it is a folder');
    bytes = readAtMost(file, limit + 1);
    if (bytes.length > limit) throw new Error(`it is larger than the limit of ${limit / mebibyte} MiB; split it`);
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

// A pipe or a device has no size to check beforehand.
function readAtMost(file: string, most: number): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let length = 0; length < most;) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const count = readSync(descriptor, chunk);
      if (count === 0) break;
      chunks.push(chunk.subarray(0, count));
      length += count;
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}
