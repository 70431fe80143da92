import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { silentLog, type Environment } from '../../../src/base/world.ts';
import { greenBaseline } from '../../../src/diagnostics/find-causes.ts';
import { publicBaseline } from '../../../src/diagnostics/public-baseline.ts';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { sessionTarget } from '../../../src/kube/target.ts';
import { recordingReader } from '../../../src/recording/read-recording.ts';
import { openSession } from '../../../src/session/session.ts';
import { startArtifactService } from '../artifact-service.ts';
import { projectRoot, testInputs, toolCache } from '../environment.ts';
import { runnerJob } from '../runner-step.ts';
import type { Sandbox } from '../sandbox.ts';
import { filesUnder, unpacked } from './search.ts';

/** A job of the bundled steps in that workspace, which keeps all that it shows to anyone. */
export async function watchedJob(sandbox: Sandbox, workspace: string, inputs: RawInputs) {
  const service = await startArtifactService();
  const files = join(sandbox.folder, 'runner');
  const runner = runnerJob(files, { ...testInputs, ...inputs }, toolCache);
  /** Each text, by where it is. */
  const shown = new Map<string, string>();

  async function node(title: string, args: string[], env: Environment) {
    const { all, exitCode } = await execa(process.execPath, args, {
      cwd: workspace,
      env: { ...sandbox.env, GITHUB_WORKSPACE: workspace, GITHUB_JOB: 'e2e', ...runner.read('GITHUB_ENV'), ...env },
      extendEnv: false,
      reject: false,
      all: true,
    });
    const lines = Object.groupBy(all.split('\n'), (line) =>
      /^::(error|warning|notice)/.test(line) ? 'annotations' : 'log',
    );
    for (const [place, text] of Object.entries(lines)) shown.set(`${place} of ${title}`, text.join('\n'));
    shown.set('summary', readFileSync(join(files, 'GITHUB_STEP_SUMMARY'), 'utf8'));
    return { code: exitCode, output: all };
  }

  const step = (name: string, env?: Environment) =>
    node(name, [join(projectRoot, `dist/${name}.mjs`)], { ...runner.env(), ...service.env, ...env });

  return {
    shown,
    main: () => step('main'),
    /** A `run` step, which sees neither the action's inputs nor its state. */
    kindguard(args: string[], env?: Environment) {
      const ofRunner = Object.entries(runner.env()).filter(([name]) => !/^(INPUT|STATE)_/.test(name));
      return node(args.join(' '), [join(projectRoot, 'dist/cli.mjs'), ...args], {
        ...Object.fromEntries(ofRunner),
        ...env,
      });
    },
    /** The results, which a job may upload itself, and the journal beside them. */
    keepSessionFiles() {
      const folder = dirname(runner.read('GITHUB_OUTPUT').results!);
      for (const name of ['results.json', 'results.xml', 'journal.jsonl'])
        shown.set(`session/${name}`, readFileSync(join(folder, name), 'utf8'));
    },
    /** What the post step would save if the job were green. */
    async keepBaseline() {
      const session = openSession(dirname(runner.read('GITHUB_OUTPUT').results!));
      const world = { env: {}, log: silentLog, signal: new AbortController().signal };
      const recording = await recordingReader(sessionTarget(session), 'causes')(world);
      const baseline = await publicBaseline(world, session, greenBaseline(recording, []));
      shown.set('baseline', JSON.stringify(baseline, undefined, 1));
    },
    async postAfterFailure() {
      try {
        const ended = await step('post', { INPUT_JOB_STATUS: 'failure' });
        for (const [name, bytes] of service.artifacts) {
          if (name.endsWith('.html')) shown.set('uploaded report', unpacked(bytes.toString()));
          else {
            await service.download(name, join(sandbox.folder, name));
            for (const file of filesUnder(join(sandbox.folder, name), 'artifact')) shown.set(...file);
          }
        }
        return ended;
      } finally {
        service.close();
      }
    },
  };
}

export type WatchedJob = Awaited<ReturnType<typeof watchedJob>>;
