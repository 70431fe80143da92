import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { NotYet, poll } from '../../src/base/poll.ts';
import type { RawInputs } from '../../src/inputs/inputs.ts';
import { projectRoot, testInputs, toolCache } from './environment.ts';
import { runnerJob } from './runner-step.ts';
import type { Sandbox } from './sandbox.ts';

/** The bundled steps as processes that a test can signal at a chosen point of the start. */
export function interruptibleJob({ env: base, folder }: Sandbox, inputs: RawInputs & { cluster_name: string }) {
  const { env, read } = runnerJob(folder, { ...testInputs, diagnostics: 'never', ...inputs }, toolCache);
  const options = () => ({ env: { ...base, ...env() }, extendEnv: false, reject: false as const, all: true as const });
  const entry = (step: string) => [join(projectRoot, `dist/${step}.mjs`)];
  const kindLog = join(folder, `state/sessions/${inputs.cluster_name}/kind-create.log`);
  return {
    step: (step: 'main' | 'post') => execa(process.execPath, entry(step), options()),
    exported: () => read('GITHUB_ENV'),
    /** Under a shell that stands for the runner, in a process group that the test can end as a dying machine would. */
    mainUnderRunner: () =>
      execa('sh', ['-c', '"$@"; sleep 300', 'sh', process.execPath, ...entry('main')], {
        ...options(),
        detached: true,
      }),
    untilKindLogs: (text: string) =>
      poll({ within: 120_000, every: 20, signal: new AbortController().signal }, async () => {
        if (!(await readFile(kindLog, 'utf8')).includes(text)) throw new NotYet(`kind has not logged "${text}"`);
      }),
  };
}
