// Fails unless Renovate's own extract run finds every pin. Usage: node scripts/check-renovate.ts RENOVATE_COMMAND...
import { deepStrictEqual } from 'node:assert';
import { execa } from 'execa';
import { pins } from '../src/tools/pins.ts';
import { referenceOf, trackedPins, type Dependency } from './pins/tracked.ts';

interface LogLine {
  packageFiles?: { regex?: { deps: Dependency[] }[] };
}

const [program = 'renovate', ...args] = process.argv.slice(2);
const { stdout: lines } = await execa(program, [...args, '--platform=local', '--dry-run=extract'], {
  env: { LOG_FORMAT: 'json', LOG_LEVEL: 'info' },
  lines: true,
});
const found = lines
  .filter((line) => line.startsWith('{'))
  .flatMap((line) => (JSON.parse(line) as LogLine).packageFiles?.regex ?? [])
  .flatMap(({ deps }) => deps.map(referenceOf));

deepStrictEqual(found.sort(), trackedPins(pins));
console.log(`Renovate tracks:\n${found.join('\n')}`);
