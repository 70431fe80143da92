import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa, execaSync } from 'execa';
import type { Finding } from '../../src/base/finding.ts';
import { journalPath } from '../../src/recording/journal.ts';
import { resultsFile } from '../../src/report/results.ts';
import { describeCluster } from '../support/cluster.ts';
import { projectRoot, testInputs, toolCache } from '../support/environment.ts';
import { installHelmReleaseCrd, playTrace } from '../support/flux-player.ts';
import { readRecording } from '../support/flux-traces.ts';
import { nothing, watchForRemains } from '../support/remains.ts';
import { runnerJob } from '../support/runner-step.ts';

const release = '02b2e0a';
const hasRelease = !execaSync('git', ['cat-file', '-e', `${release}^{commit}`], { cwd: projectRoot, reject: false })
  .failed;
if (!hasRelease)
  process.stderr.write(`this clone lacks the commit ${release}, so the tests of its bundle are skipped\n`);

const checks = `guards:
  helmreleases:
    select: [apps/web]
tests:
  - name: holds
    steps: [object: { of: namespace/default }]
  - name: breaks
    steps:
      - object: { of: namespace/default, match: { metadata: { labels: { tier: gold } } } }
        within: 0s
`;

(hasRelease ? describe : describe.skip)(`a session that the bundle of ${release} began (needs that commit)`, () => {
  const cluster = describeCluster('released');
  const { sandbox } = cluster;
  const inputs = { ...testInputs, cluster_name: cluster.name, workers: '0', diagnostics: 'never' };
  // Only the action's steps have a runner that can miss a finding, so they stand for `up` and `down`.
  let runner: ReturnType<typeof runnerJob>;
  const run = (root: string, entry: string, args: string[] = [], env = runner.env()) =>
    execa(process.execPath, [join(root, `dist/${entry}.mjs`), ...args], {
      cwd: sandbox.folder,
      env: { ...sandbox.env, GITHUB_WORKSPACE: sandbox.folder, ...env },
      extendEnv: false,
      reject: false,
      all: true,
    });
  const stored = () => ({
    json: (JSON.parse(readFileSync(resultsFile(cluster.session()), 'utf8')) as { findings: Finding[] }).findings,
    xml: readFileSync(join(cluster.session().folder, 'results.xml'), 'utf8').match(/<testcase [^]*?<\/testcase>/g),
    journal: readFileSync(journalPath(cluster.session().folder), 'utf8'),
  });
  let remains: Awaited<ReturnType<typeof watchForRemains>>;
  let before: ReturnType<typeof stored>;

  beforeAll(async () => {
    runner = runnerJob(sandbox.folder, inputs, toolCache);
    remains = await watchForRemains(sandbox, cluster.name);
    await execa('git', ['archive', release, 'dist', 'package.json'], { cwd: projectRoot, encoding: 'buffer' }).pipe(
      'tar',
      ['-x', '-C', sandbox.folder],
    );
    expect(await run(sandbox.folder, 'main')).toMatchObject({ exitCode: 0 });

    const { api } = cluster.target();
    await installHelmReleaseCrd(api);
    // Not on a runner, as inside a test framework that captures the output.
    const check = await run(sandbox.folder, 'cli', ['check', sandbox.write('checks.yaml', checks)], {});
    expect(check).toMatchObject({ exitCode: 1, all: expect.stringContaining('1 failed') });
    await playTrace(api, readRecording('outside-helm-uninstall'), { namespace: 'apps', name: 'web' });
    before = stored();
  });
  afterAll(async () => {
    await cluster.kindguard(['down']);
    sandbox.remove();
  });

  test("today's guard judges its journal by the settings that it handed over, and adds to its results", async () => {
    const { code, findings } = await cluster.kindguard(['guard', 'helmreleases']);
    // The release is Ready again, so only the journal shows the uninstall, and only the selection makes that a failure.
    expect(findings.find(({ subject }) => subject === 'apps/web')).toMatchObject({
      outcome: 'fail',
      file: expect.stringMatching(/checks\.yaml$/),
      line: 3,
      message: expect.stringMatching(/uninstalled from outside/),
    });
    expect(code).toBe(1);

    const after = stored();
    expect(before.json).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ check: 'ready', outcome: 'pass' }),
        expect.objectContaining({ check: 'registry', outcome: 'pass' }),
        expect.objectContaining({ subject: 'holds', outcome: 'pass' }),
        expect.objectContaining({ subject: 'breaks', outcome: 'fail', message: expect.stringContaining('\n') }),
      ]),
    );
    expect(after.json).toEqual([...before.json, ...findings]);
    expect(after.xml).toEqual(expect.arrayContaining(before.xml!));
    expect(after.journal.startsWith(before.journal)).toBe(true);
  });

  test("today's post step annotates what the runner never saw, fails on the guard, and leaves nothing", async () => {
    const { exitCode, all } = await run(projectRoot, 'post', [], { ...runner.env(), INPUT_JOB_STATUS: 'success' });
    expect(all.match(/^::error .*/gm)).toEqual([
      expect.stringMatching(/apps\/web.*file=checks\.yaml,line=3\b.*uninstalled from outside/),
      expect.stringMatching(/breaks.*file=checks\.yaml,line=9\b.*%0A.*gold/),
    ]);
    expect(exitCode).toBe(1);
    expect(await remains()).toEqual(nothing);
  });
});
