import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import type { RawInputs } from '../../src/inputs/inputs.ts';
import { projectRoot, testInputs, toolCache } from './environment.ts';
import type { Sandbox } from './sandbox.ts';

export interface Annotation {
  level: string;
  title?: string;
  file?: string;
  line?: number;
  message: string;
  stage: 'Main' | 'Post';
}

export interface JobRun {
  code: number | undefined;
  /** Everything that act logged, a line each. */
  log: string;
  annotations: Annotation[];
  /** The summaries of all steps. */
  summary: string;
  /** The result of each step, by `Main <name>` or `Post <name>`. */
  steps: Record<string, string>;
}

interface ActLine {
  msg: string;
  stage?: 'Main' | 'Post';
  step?: string;
  stepResult?: string;
  command?: string;
  kvPairs?: Record<string, string>;
  arg?: string;
  content?: string;
}

/** A step that uses the action, with the test inputs. Its name and id are `kindguard` unless `fields` says otherwise. */
export const actionStep = (inputs: RawInputs = {}, fields: object = {}) => ({
  name: 'kindguard',
  id: 'kindguard',
  uses: './',
  with: { ...testInputs, ...inputs },
  ...fields,
});

/** A step as the manual has it. */
export interface Step {
  uses?: string;
  with?: RawInputs;
  run?: string;
}

/** Points the manual's use of the action at this copy, with the test inputs and further ones. */
export const withThisCopy = (steps: Step[], inputs: RawInputs = {}): Step[] =>
  steps.map((step) =>
    step.uses === 'OWNER/kindguard@v1'
      ? { ...step, uses: './', with: { ...testInputs, ...step.with, ...inputs } }
      : step,
  );

/** Writes a composite action of those steps into the sandbox's repository, and gives a step that uses it. */
export function compositeStep(sandbox: Sandbox, name: string, steps: object[], fields: object = {}) {
  const action = { name, description: name, ...fields, runs: { using: 'composite', steps } };
  sandbox.write(`repo/.github/actions/${name}/action.yml`, stringify(action, { lineWidth: 0 }));
  return { name, id: name, uses: `./.github/actions/${name}` };
}

/**
 * Runs the steps as one job under act, after a checkout of the sandbox's `repo` folder, which holds the action and
 * whatever the test has written there. Sessions go to the sandbox's state folder, so the test can see what is left.
 */
export async function runWorkflow(
  sandbox: Sandbox,
  steps: object[],
  actFlags: string[] = [],
  fields: object = {},
): Promise<JobRun> {
  const repo = join(sandbox.folder, 'repo');
  const job = { 'runs-on': 'ubuntu-latest', ...fields, steps: [{ uses: 'actions/checkout@v5' }, ...steps] };
  const workflow = { on: 'push', env: { RUNNER_TOOL_CACHE: toolCache }, jobs: { e2e: job } };
  sandbox.write('repo/.github/workflows/e2e.yml', stringify(workflow, { lineWidth: 0 }));
  for (const part of ['action.yml', 'dist']) cpSync(join(projectRoot, part), join(repo, part), { recursive: true });
  if (!existsSync(join(repo, '.git'))) {
    await execa('git', ['init', '--quiet'], { cwd: repo });
    await execa(
      'git',
      ['-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'Start'],
      { cwd: repo },
    );
  }
  const flags =
    '--json --action-offline-mode --no-cache-server --container-daemon-socket - --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1';
  const { exitCode, all } = await execa(
    'act',
    ['push', '-P', 'ubuntu-latest=-self-hosted', ...flags.split(' '), ...actFlags],
    {
      cwd: repo,
      env: {
        ...sandbox.env,
        ACT_DISABLE_VERSION_CHECK: '1',
        XDG_CACHE_HOME: join(sandbox.folder, 'act'),
        XDG_CONFIG_HOME: join(sandbox.folder, 'act'),
      },
      extendEnv: false,
      reject: false,
      all: true,
    },
  );
  const lines = all
    .split('\n')
    .map((line): ActLine => (line.startsWith('{"') ? (JSON.parse(line) as ActLine) : { msg: line }));
  return {
    code: exitCode,
    log: lines.map(({ msg }) => msg.trimEnd()).join('\n'),
    annotations: lines.filter(({ command }) => /^(error|warning|notice)$/.test(command ?? '')).map(annotationOf),
    summary: lines.flatMap(({ command, content }) => (command === 'summary' ? (content ?? '') : [])).join(''),
    steps: Object.fromEntries(
      lines.flatMap(({ stage, step, stepResult }) => (stepResult && stage ? [[`${stage} ${step}`, stepResult]] : [])),
    ),
  };
}

function annotationOf({ command = '', kvPairs = {}, arg = '', stage = 'Main' }: ActLine): Annotation {
  const { title, file, line } = kvPairs;
  return { level: command, title, file, line: line ? Number(line) : undefined, message: arg, stage };
}
