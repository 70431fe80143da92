#!/usr/bin/env node
import { requireNode } from './base/node-version.ts';

// The usage and the version work on any Node.
if (!process.argv.some((word) => ['--help', '-h', '--version', '-V'].includes(word))) requireNode();
const { runProgram } = await import('./commands/program.ts');
await runProgram(process.argv);
