// How much longer a suite runs while it is recorded. The arguments are the number of pairs, a shell command that installs
// what is tested, and one that runs the suite. Each run has a new cluster of one node.
import { execa } from 'execa';
import { describeCluster, succeeded } from '../../__tests__/support/cluster-handle.ts';
import { projectRoot } from '../../__tests__/support/environment.ts';
import { median, withSpread } from './start-up/tables.ts';

const [pairs = '', install = '', suite = ''] = process.argv.slice(2);
if (!suite) throw new Error('usage: slowdown.ts PAIRS INSTALL SUITE');

/** Undefined if the suite failed, which ends it early. */
async function secondsWith(flags: string[]): Promise<number | undefined> {
  const cluster = describeCluster('benchmark');
  try {
    succeeded(await cluster.up(['--workers=0', ...flags]));
    const shell = execa({ env: cluster.sandbox.env, extendEnv: false, shell: 'bash' });
    const prelude = `kindguard() { node '${projectRoot}/dist/cli.mjs' "$@"; }; eval "$(kindguard env --cluster-name=benchmark)"`;
    await shell(`set -e; ${prelude}; ${install}`);
    const { failed, durationMs } = await shell(`${prelude}; ${suite}`, { reject: false });
    console.log(`${flags[0] ?? 'recorded'}: ${(durationMs / 1000).toFixed(2)} s${failed ? ', failed' : ''}`);
    return failed ? undefined : durationMs / 1000;
  } finally {
    await cluster.kindguard(['down']);
    cluster.sandbox.remove();
  }
}

const times: [recorded: number, plain: number][] = [];
for (let pair = 0; pair < Number(pairs); pair++) {
  const before = pair % 2 === 0 ? await secondsWith(['--guards=off']) : undefined;
  const recorded = await secondsWith([]);
  const plain = pair % 2 === 0 ? before : await secondsWith(['--guards=off']);
  if (recorded && plain) times.push([recorded, plain]);
}
const ratios = times.map(([recorded, plain]) => recorded / plain);
console.log(
  `${times.length} pairs: ${withSpread(ratios, 3)} of ${median(times.map(([, plain]) => plain)).toFixed(1)} s`,
);
