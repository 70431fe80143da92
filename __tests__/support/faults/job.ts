import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import type { Environment } from '../../../src/base/world.ts';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { projectRoot, toolCache } from '../environment.ts';
import { createSandbox, type Sandbox } from '../sandbox.ts';
import { failing, serveStubs, stubProgram, type Call } from './stubs.ts';

/** The machine that jobs share. */
export interface Host {
  /** Shell code that does what the program would. */
  perform: (call: Call) => Promise<string>;
  inputs: () => Promise<RawInputs>;
  /** The names of its containers, volumes and staging tags. */
  contents: () => Promise<string[]>;
  /** Rules for requests to the host's servers. */
  rules: Rule[];
}

/** Steps in on the calls that match. What it returns is the answer; without one, the call goes on as usual. */
export interface Rule {
  on: RegExp;
  act: ((call: Call) => Promise<string | undefined> | string | undefined) | ((call: Call) => void);
}

export type Fault = 'fail' | 'hang' | 'kill';

export const injectedFailure = 'Error: the injected failure';

export interface StepRun {
  code: number | undefined;
  signal?: string;
  log: string;
  /** By the step's own clock. */
  took: number;
  outputs: Record<string, string>;
  /** The folders that it added to PATH. */
  path: string;
}

/** One use of the action. */
export interface Use {
  main: () => Promise<StepRun>;
  /** `env` is for inputs that the runner evaluates differently this time. */
  post: (status?: string, env?: Environment) => Promise<StepRun>;
}

export interface Job {
  sandbox: Sandbox;
  /** What every step gets, for a runner other than this one. */
  env: Environment;
  /** Every call of a stub so far. */
  calls: string[];
  rules: Rule[];
  use: (inputs?: RawInputs, env?: Environment) => Promise<Use>;
  /** Runs the command, as a `run` step of the job does. */
  kindguard: (args: string[], env?: Environment) => Promise<StepRun>;
  /** Applies until the step that meets it has ended. Returns whether a call has matched. */
  inject: (fault: Fault, on: RegExp, message?: string) => () => boolean;
  /** Lets time pass quickly in the next step, whenever it only waits. */
  hurry: () => void;
  signalStep: (signal: NodeJS.Signals) => void;
  /** The job's processes, sessions, kubeconfig and files outside the folder that the runner empties. */
  leftovers: () => string[];
  end: () => void;
}

/** Runs the bundled steps as a runner does, with every call of `docker` going through the test. */
export async function startJob(host: Host): Promise<Job> {
  const sandbox = createSandbox();
  const at = (path: string) => join(sandbox.folder, path);
  const calls: string[] = [];
  const rules: Rule[] = [];
  const stubs = await serveStubs(async (call) => {
    calls.push(call.line);
    return (await applyRules(rules, call)) ?? (call.words[0] === 'announce' ? '' : host.perform(call));
  });
  for (const name of ['docker', 'announce']) sandbox.write(`bin/${name}`, stubProgram, 0o755);
  mkdirSync(at('runner'));
  const jobEnv: Environment = {
    ...sandbox.env,
    PATH: [at('bin'), process.env.PATH].join(delimiter),
    NODE_OPTIONS: `${sandbox.env.NODE_OPTIONS ?? ''} --import=${new URL('announce.js', import.meta.url).href}`,
    // Node would read the whole file at each of the many starts, and a job here speaks TLS only to its own cluster.
    NODE_EXTRA_CA_CERTS: undefined,
    STUB_PORT: String(stubs.port),
    FAULT_FILE: at('fault'),
    CLOCK_FILE: at('clock'),
    GITHUB_ACTIONS: 'true',
    GITHUB_JOB: 'e2e',
    RUNNER_TEMP: at('runner'),
    RUNNER_TOOL_CACHE: toolCache,
  };

  let running: { kill: (signal: NodeJS.Signals) => unknown } | undefined;
  let disarm: (() => void)[] = [];
  let [uses, underWay] = [0, 0];
  const hung = new Set<Call>();
  const hurry = () =>
    renameSync(sandbox.write('fault.new', [...hung].flatMap(({ marks }) => marks).join(' ')), at('fault'));

  async function runStep(
    entry: string,
    env: Environment,
    args: string[] = [],
  ): Promise<StepRun & { state: Record<string, string> }> {
    const names = ['STATE', 'OUTPUT', 'ENV', 'PATH', 'STEP_SUMMARY'];
    // A step that runs beside another has files of its own.
    const folder = underWay++ === 0 ? 'files' : `files-${randomUUID()}`;
    const files = Object.fromEntries(names.map((name) => [`GITHUB_${name}`, sandbox.write(`${folder}/${name}`, '')]));
    const written = (name: string) => at(`${folder}/${name}`);
    const clock = sandbox.write('clock', '');
    const step = execa(
      process.execPath,
      [`--import=${new URL('fast-clock.js', import.meta.url).href}`, join(projectRoot, `dist/${entry}.mjs`), ...args],
      { cwd: sandbox.folder, env: { ...jobEnv, ...files, ...env }, extendEnv: false, reject: false, all: true },
    );
    running = step;
    const { exitCode: code, signal, all: log } = await step;
    underWay--;
    for (const each of disarm) each();
    disarm = [];
    // A call that still hangs goes on doing so in the next step.
    if (hung.size === 0) rmSync(at('fault'), { force: true });
    Object.assign(jobEnv, valuesIn(written('ENV')));
    const took = Number(readFileSync(clock, 'utf8'));
    const path = readFileSync(written('PATH'), 'utf8').trim().replaceAll('\n', delimiter);
    return { code, signal, log, took, path, outputs: valuesIn(written('OUTPUT')), state: valuesIn(written('STATE')) };
  }

  const acts: Record<Fault, (call: Call, message: string) => ReturnType<Rule['act']>> = {
    fail: (_, message) => (hurry(), failing(message)),
    async hang(call) {
      hung.add(call);
      hurry();
      await call.ended;
      hung.delete(call);
      return '';
    },
    // The call itself goes on, as Docker finishes what a client that has died asked for.
    kill: () => void running?.kill('SIGKILL'),
  };

  return {
    sandbox,
    env: jobEnv,
    calls,
    rules,
    hurry,
    kindguard: (args, env = {}) => runStep('cli', env, args),
    async use(inputs, env) {
      const inputEnv = prefixed('INPUT_', { ...(await host.inputs()), ...inputs }, true);
      const given = { GITHUB_ACTION: `__self_${++uses}`, ...inputEnv, ...env };
      let state = {};
      return {
        async main() {
          const run = await runStep('main', given);
          state = prefixed('STATE_', run.state);
          return run;
        },
        post: (status = 'success', env = {}) =>
          runStep('post', { ...given, ...state, INPUT_JOB_STATUS: status, ...env }),
      };
    },
    inject(fault, on, message = injectedFailure) {
      let wasMet = false;
      const rule: Rule = { on, act: (call) => ((wasMet = true), acts[fault](call, message)) };
      for (const list of [rules, host.rules]) {
        list.push(rule);
        disarm.push(() => list.splice(list.indexOf(rule), 1));
      }
      return () => wasMet;
    },
    signalStep: (signal) => void running?.kill(signal),
    leftovers: () => [
      ...processesOf(sandbox).map(({ command }) => command),
      ...['state', 'tmp'].flatMap((folder) => (existsSync(at(folder)) ? readdirSync(at(folder)) : [])),
    ],
    end() {
      stubs.close();
      for (const { pid } of processesOf(sandbox)) process.kill(pid, 'SIGKILL');
      sandbox.remove();
    },
  };
}

export const applyRules = async (rules: Rule[], call: Call): Promise<string | undefined> =>
  (await rules.find(({ on }) => on.test(call.line))?.act(call)) ?? undefined;

/** All that the job started: they inherit a variable that no other process has. Reads Linux's /proc. */
export function processesOf({ env }: Sandbox): { pid: number; command: string }[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const read = (file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0');
      const isOurs = read('environ').includes(`KINDGUARD_HOME=${env.KINDGUARD_HOME}`);
      return isOurs ? { pid: Number(pid), command: read('cmdline').join(' ') } : [];
    } catch {
      return []; // No process, another user's, or one that has just ended.
    }
  });
}

const prefixed = (prefix: string, values: Environment, upperCase = false): Environment =>
  Object.fromEntries(
    Object.entries(values).map(([name, value]) => [prefix + (upperCase ? name.toUpperCase() : name), value]),
  );

const valuesIn = (file: string): Record<string, string> =>
  Object.fromEntries(
    readFileSync(file, 'utf8')
      .matchAll(/^(\w+)<<(.+)\n([^]*?)\n\2$/gm)
      .map(([, name = '', , value = '']) => [name, value]),
  );
