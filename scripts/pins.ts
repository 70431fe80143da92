// Brings the hashes and node images in src/tools/pins.json in line with its versions. With --check, compares every pin
// with upstream instead.
import { writeFileSync } from 'node:fs';
import { cancelSignal, silentLog } from '../src/base/world.ts';
import { pins } from '../src/tools/pins.ts';
import { formatted, isCheck } from './generated-files.ts';
import { differences, refreshed } from './pins/compare.ts';
import { readUpstream } from './pins/upstream.ts';

const upstream = readUpstream({ env: process.env, log: silentLog, signal: cancelSignal() });

if (isCheck) {
  const found = await differences(pins, upstream);
  console.log(found.join('\n') || 'Every pin agrees with upstream.');
  process.exitCode = found.length > 0 ? 1 : 0;
} else {
  writeFileSync(...(await formatted('src/tools/pins.json', JSON.stringify(await refreshed(pins, upstream), null, 2))));
  console.log('Now run "npm run all", so that dist/ and the tables follow.');
}
