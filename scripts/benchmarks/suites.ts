// What `kindguard run` adds to a command, and how long the search for reports takes. It needs no cluster.
import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../__tests__/support/environment.ts';
import { createSandbox } from '../../__tests__/support/sandbox.ts';
import { shellQuote } from '../../src/base/text.ts';
import { silentLog } from '../../src/base/world.ts';
import { folderOf } from '../../src/session/session.ts';
import { readTests } from '../../src/suites/read-tests.ts';

const sandbox = createSandbox();
const run = `${shellQuote(process.execPath)} ${shellQuote(join(projectRoot, 'dist/cli.mjs'))} run --`;

function medianOf(script: string): number {
  const times = Array.from({ length: 9 }, () => {
    const start = performance.now();
    spawnSync('sh', ['-c', script], { cwd: sandbox.folder, env: sandbox.env });
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[4] ?? 0;
}

function compare(title: string, script: (prefix: string) => string): void {
  console.log(`${title}: run adds ${((medianOf(script(run)) - medianOf(script(''))) / 1000).toFixed(2)} s`);
}

try {
  mkdirSync(folderOf(sandbox.env, 'kind'), { recursive: true });
  sandbox.write('log', '    logger.go:42: 08:33:05 | scale/1-up | Deployment:kuttl-test/web created\n'.repeat(10_000));
  console.log(`Node's own start: ${(medianOf(`${shellQuote(process.execPath)} -e 0`) / 1000).toFixed(2)} s`);
  compare('no output', (prefix) => `${prefix} true`);
  compare('on a terminal', (prefix) => `script -qc ${shellQuote(`${prefix} true`)} /dev/null`);
  compare('10,000 lines at once', (prefix) => `${prefix} cat log >/dev/null`);

  const before = Date.now();
  for (let index = 0; index < 50_000; index++) {
    const folder = index % 5 < 3 ? 'vendor' : 'pkg';
    sandbox.write(
      `repository/${folder}/${Math.floor(index / 50)}/${index}.${index % 4 ? 'go' : 'json'}`,
      ' '.repeat(4000),
    );
  }
  const world = { env: sandbox.env, log: silentLog, signal: new AbortController().signal };
  for (const [title, since] of [
    ['before', Date.now()],
    ['after', before],
  ] as const) {
    const start = performance.now();
    await readTests(world, { workspace: join(sandbox.folder, 'repository'), since });
    console.log(`50,000 files, checked out ${title} the action: ${((performance.now() - start) / 1000).toFixed(2)} s`);
  }
} finally {
  sandbox.remove();
}
