import { FindingsError, findingsOf, messageOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { formatDuration } from '../base/time.ts';
import { inPhase, type World } from '../base/world.ts';
import { secretEnv } from '../credentials/known-secrets.ts';
import { Discovery } from '../kube/discovery.ts';
import type { Target } from '../kube/target.ts';
import { hasSteps, type ChecksFile, type Test } from './file/load.ts';
import { handToPost } from './handed-settings.ts';
import { KnownNamespaces } from './known-namespaces.ts';
import { nodeNames, registryNames } from './language/scope.ts';
import { readNodes } from './nodes.ts';
import { markUnsaved, runSetup, runTest, type Task } from './run-test.ts';
import type { Run } from './step.ts';

export interface RunOptions {
  /** After a test that fails, the others are skipped. */
  failFast?: boolean;
}

/** A file while it runs. */
interface Started {
  file: ChecksFile;
  run: Run;
  /** Starts each of its phases' titles. */
  prefix: string;
  /** Its `setup`'s patches. */
  undoing: Task[];
  timeout: FileTimeout;
}

/** Hands the files' guards to the post step and runs their steps. It returns findings after a timeout or a signal too. */
export async function runChecks(
  world: World,
  target: Target,
  files: ChecksFile[],
  options: RunOptions = {},
): Promise<Finding[]> {
  const handedOver = files.flatMap((file) => handOverGuards(target, file));
  if (!files.some(hasSteps)) return handedOver;
  const ended = new AbortController();
  const namespaces = new KnownNamespaces({ ...world, signal: AbortSignal.any([world.signal, ended.signal]) }, target);
  const findings = await withScratchFolder(world.env, async (scratch) =>
    runFiles(world, await startFiles(world, { target, scratch, namespaces }, files), options),
  ).finally(() => ended.abort());
  return [...handedOver, ...findings];
}

/** Every `setup`, then every test, then every `finally` in reverse: so one file can set up for all. */
async function runFiles(world: World, files: Started[], { failFast }: RunOptions): Promise<Finding[]> {
  const findings: Finding[] = [];
  let whyStopped: string | undefined;
  /** Returns whether it ran and failed. */
  const runUnlessStopped = async (started: Started, test: Test, work: (world: World) => Promise<Finding[]>) => {
    const signal = AbortSignal.any([world.signal, started.timeout.signal]);
    const reason = signal.aborted ? messageOf(signal.reason) : whyStopped;
    if (reason === undefined) {
      const own = await started.timeout.during(() => runAsPhase({ ...world, signal }, started, test, work));
      findings.push(...own);
      return own.some(failsStep);
    }
    const outcome = findings.some(failsStep) ? 'skipped' : 'unknown';
    findings.push({ check: 'checks', subject: test.name, outcome, message: `not run: ${reason}`, ...test.location });
    return false;
  };

  for (const started of files.filter(({ file }) => file.setup.steps.length > 0)) {
    const { file, run, undoing } = started;
    const failed = await runUnlessStopped(started, file.setup, (world) => runSetup(world, run, file.setup, undoing));
    if (failed) whyStopped = `the setup of ${file.path} did not pass`;
  }
  for (const started of files) {
    for (const test of started.file.tests) {
      const failed = await runUnlessStopped(started, test, (world) => runTest(world, started.run, test));
      if (failed && failFast) whyStopped = `"${test.name}" did not pass, and --fail-fast is set`;
    }
  }
  for (const started of files.toReversed()) {
    const { file, run, undoing } = started;
    if (file.finally.finally.length + undoing.length === 0) continue;
    for (const test of [file.setup, ...file.tests]) markUnsaved(run, test);
    const work = (world: World) => runTest(world, run, file.finally, undoing);
    findings.push(...(await runAsPhase(world, started, file.finally, work)));
  }
  return findings;
}

/** Counts only while its own file runs, and not while the others do. */
class FileTimeout {
  readonly #expired = new AbortController();
  readonly #limit: number | undefined;
  #used = 0;

  constructor(limit: number | undefined) {
    this.#limit = limit;
  }

  get signal(): AbortSignal {
    return this.#expired.signal;
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    const limit = this.#limit;
    if (!limit) return work();
    const began = performance.now();
    const expire = () => this.#expired.abort(new Error(`the file's timeout of ${formatDuration(limit)} ran out`));
    const timer = setTimeout(expire, Math.max(limit - this.#used, 0));
    return work().finally(() => {
      clearTimeout(timer);
      this.#used += performance.now() - began;
    });
  }
}

// A phase shows as failed only if it throws.
const runAsPhase = (world: World, { prefix }: Started, test: Test, work: (world: World) => Promise<Finding[]>) =>
  inPhase(world, prefix + test.name, async (inner) => {
    const findings = await work(inner);
    if (findings.some(failsStep)) throw new FindingsError(...findings);
    return findings;
  }).catch((error: unknown) => findingsOf(error, 'checks', test.name));

function handOverGuards({ session, context }: Target, { guards, path }: ChecksFile): Finding[] {
  if (!guards) return [];
  if (session) handToPost(session, guards);
  const message = `nothing records "${context}". Run "kindguard record --context" first.`;
  return session ? [] : [{ check: 'checks', subject: 'guards', outcome: 'skipped', message, file: path }];
}

async function startFiles(
  world: World,
  shared: Pick<Run, 'target' | 'scratch' | 'namespaces'>,
  files: ChecksFile[],
): Promise<Started[]> {
  const { target } = shared;
  const kinds = new Discovery(target.api);
  const applied = new Set<string>();
  // A server that does not answer now is for the steps to report. Kinds that it has now may be removed later.
  const signal = AbortSignal.any([world.signal, AbortSignal.timeout(3000)]);
  const [nodes] = await Promise.allSettled([readNodes(target, signal), kinds.refresh(signal)]);
  return files.map((file) => {
    const { folder, namespace, within, mask, path } = file;
    mask.hideAll(secretEnv(world.env));
    const scope = new Map<string, unknown>([
      ['env', world.env],
      ['nodes', nodes.status === 'fulfilled' ? nodeNames(nodes.value) : nodes.reason],
      ['registry', registryNames(target.session?.registry)],
    ]);
    const own = { folder, namespace, within, mask, scope, baselines: new Map() };
    return {
      file,
      run: { ...shared, ...own, kinds, applied, cancel: world.signal, progress: world.log },
      prefix: files.length > 1 ? `${path}: ` : '',
      undoing: [],
      timeout: new FileTimeout(file.timeout),
    };
  });
}
