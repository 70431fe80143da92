// What each start-up shortcut gains: a start without it, beside a start with all of them. A shortcut removes a wait, so
// its gain is taken from the processor's idle time, which stays steady where shared cores make the whole time drift.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { defaultConfig, nodesOf } from '../../src/kind/config/read.ts';
import { shortcutsFor } from '../../src/kind/shortcuts/shortcuts.ts';
import { bundle } from '../bundle-parts.ts';
import { measure, type Times } from './start-up/measure.ts';
import { warmSupply } from './start-up/supply.ts';
import { median, withSpread } from './start-up/tables.ts';

const { values, positionals } = parseArgs({
  options: { rounds: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const { config } = defaultConfig(1);
const all = shortcutsFor(nodesOf('any', config.nodes), config).map(({ name }) => name);
const folder = mkdtempSync(join(tmpdir(), 'kindguard-shortcuts-'));
const whole = await bundleWithout('nothing');
const variants = await Promise.all((positionals.length > 0 ? positionals : all).map(bundleWithout));
// Every gain is measured from the whole, so that is timed more often.
const turns = variants.flatMap((variant, index) => (index % 5 === 0 ? [whole, variant] : variant));
const supply = await warmSupply();
try {
  for (let round = 0; round < Number(values.rounds); round++) {
    for (const { side, times } of turns) times.push(await measure(side, supply, 1));
  }
} finally {
  await supply.close();
  rmSync(folder, { recursive: true });
}
const idleOf = (times: Times[]) => times.map(({ idle }) => idle);
for (const { side, times } of [whole, ...variants]) {
  const gain = median(idleOf(times)) - median(idleOf(whole.times));
  console.log(
    `${side.name.padEnd(32)} usable ${withSpread(times.map(({ usable }) => usable))} s, ` +
      `idle ${withSpread(idleOf(times))} s, gain ${gain.toFixed(1)} s`,
  );
}

/** The product has no switch for a single shortcut, so each variant is a bundle of its own. Names are joined by commas. */
async function bundleWithout(names: string) {
  const outdir = join(folder, names);
  const removal = `for (const name of ${JSON.stringify(names.split(','))}) shortcuts.splice(0, Infinity, ...shortcuts.filter((each) => each.name !== name));`;
  const files = await bundle({
    name: 'without',
    setup: (plugin) =>
      plugin.onLoad({ filter: /shortcuts\/shortcuts\.ts$/ }, ({ path }) => ({
        contents: readFileSync(path, 'utf8') + removal,
        loader: 'ts',
      })),
  });
  mkdirSync(outdir);
  for (const [name, text] of files) writeFileSync(join(outdir, name), text);
  const command = (step: string): [string, string] => [process.execPath, join(outdir, `${step}.mjs`)];
  return { side: { name: `without ${names}`, command, isOurs: true }, times: [] as Times[] };
}
