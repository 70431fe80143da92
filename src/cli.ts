#!/usr/bin/env node
import { requireNode } from './base/node-version.ts';

// The usage and the version work on any Node.
if (!process.argv.some((word) => ['--help', '-h', '--version', '-V'].includes(word))) requireNode();

const [, , command, separator, ...words] = process.argv;
// It may wrap every step of a job, so its usual form does without the parser and the program's large bundle.
if (command === 'run' && separator === '--' && words.length > 0)
  await (await import('./commands/run.ts')).run(words, {});
else await (await import('./commands/program.ts')).runProgram(process.argv);
