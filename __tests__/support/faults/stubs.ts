import { createServer } from 'node:net';
import { shellQuote } from '../../../src/base/text.ts';
import { listen, type Listener } from './loopback.ts';

/** One run of a stub program, or one request to a fake server. */
export interface Call {
  /** The program and its arguments, or the method and the path. */
  words: string[];
  line: string;
  /** What the caller knows it by: the pids of the stub and its parent, or the request's path. */
  marks: string[];
  /** Resolves when the caller has gone. */
  ended: Promise<unknown>;
}

/** A program that asks the test what to do, and runs the shell code that it gets back. Node would start too slowly. */
export const stubProgram = String.raw`#!/bin/bash
exec 3<>"/dev/tcp/127.0.0.1/$STUB_PORT"
printf '%s\0' "$#" "$$" "$PPID" "${'$'}{0##*/}" "$@" >&3
IFS= read -r -d '' script <&3 || exit 1
exec 3<&-
eval "$script"
`;

export const printing = (text: string): string => `printf %s ${shellQuote(text)}`;

export const failing = (message: string): string => `${printing(`${message}\n`)} >&2; exit 1`;

export function serveStubs(answer: (call: Call) => Promise<string>): Promise<Listener> {
  return listen(
    createServer((socket) => {
      const ended = new Promise((resolve) => socket.once('close', resolve));
      let received = '';
      socket.setEncoding('utf8').on('data', (chunk: string) => {
        received += chunk;
        const [count, pid = '', parent = '', ...words] = received.split('\0').slice(0, -1);
        if (words.length !== Number(count) + 1) return;
        const call = { words, line: words.join(' '), marks: [pid, parent], ended };
        void answer(call).then((script) => socket.end(`${script}\0`));
      });
    }),
  );
}
