import { FindingsError, findingsOf, messageOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import { withScratchFolder } from '../base/scratch.ts';
import { formatDuration } from '../base/time.ts';
import { inPhase, type World } from '../base/world.ts';
import { secretEnv } from '../credentials/known-secrets.ts';
import { Discovery } from '../kube/discovery.ts';
import type { Target } from '../kube/target.ts';
import type { ChecksFile, Test } from './file/load.ts';
import { handToPost } from './handed-settings.ts';
import { KnownNamespaces } from './known-namespaces.ts';
import { nodeNames, registryNames } from './language/scope.ts';
import { readNodes } from './nodes.ts';
import { runTest } from './run-test.ts';
import type { Run } from './step.ts';

/** Hands the file's guards to the post step and runs its tests. It returns findings after a timeout or a signal too. */
export async function runChecks(world: World, target: Target, file: ChecksFile): Promise<Finding[]> {
  const handedOver = handOverGuards(target, file);
  if (file.tests.length === 0) return handedOver;
  const ended = new AbortController();
  const namespaces = new KnownNamespaces({ ...world, signal: AbortSignal.any([world.signal, ended.signal]) }, target);
  const findings = await withScratchFolder(world.env, async (scratch) =>
    runTests(world, { ...(await startRun(world, target, file, scratch)), namespaces }, file),
  ).finally(() => ended.abort());
  return [...handedOver, ...findings];
}

async function runTests(world: World, run: Run, file: ChecksFile): Promise<Finding[]> {
  const findings: Finding[] = [];
  const timeout = new AbortController();
  const expire = (after: number) => timeout.abort(new Error(`the file's timeout of ${formatDuration(after)} ran out`));
  const timer = file.timeout ? setTimeout(expire, file.timeout, file.timeout) : undefined;
  const signal = AbortSignal.any([world.signal, timeout.signal]);
  try {
    for (const test of file.tests) {
      if (signal.aborted) {
        const outcome = findings.some(failsStep) ? 'skipped' : 'unknown';
        const message = `not run: ${messageOf(signal.reason)}`;
        findings.push({ check: 'checks', subject: test.name, outcome, message, ...test.location });
      } else {
        findings.push(...(await runAsPhase({ ...world, signal }, run, test)));
      }
    }
    return findings;
  } finally {
    clearTimeout(timer);
  }
}

// A phase shows as failed only if it throws.
const runAsPhase = (world: World, run: Run, test: Test): Promise<Finding[]> =>
  inPhase(world, test.name, async (inner) => {
    const findings = await runTest(inner, run, test);
    if (findings.some(failsStep)) throw new FindingsError(...findings);
    return findings;
  }).catch((error: unknown) => findingsOf(error, 'checks', test.name));

function handOverGuards({ session, context }: Target, { guards, path }: ChecksFile): Finding[] {
  if (!guards) return [];
  if (session) handToPost(session, guards);
  const message = `nothing records "${context}". Run "kindguard record --context" first.`;
  return session ? [] : [{ check: 'checks', subject: 'guards', outcome: 'skipped', message, file: path }];
}

async function startRun(
  world: World,
  target: Target,
  { folder, namespace, mask }: ChecksFile,
  scratch: string,
): Promise<Omit<Run, 'namespaces'>> {
  for (const value of secretEnv(world.env)) mask.hide(value);
  const kinds = new Discovery(target.api);
  // A server that does not answer now is for the steps to report. Kinds that it has now may be removed later.
  const signal = AbortSignal.any([world.signal, AbortSignal.timeout(3000)]);
  const [nodes] = await Promise.allSettled([readNodes(target, signal), kinds.refresh(signal)]);
  const scope = new Map<string, unknown>([
    ['env', world.env],
    ['nodes', nodes.status === 'fulfilled' ? nodeNames(nodes.value) : nodes.reason],
    ['registry', registryNames(target.session?.registry)],
  ]);
  return {
    target,
    kinds,
    folder,
    scratch,
    namespace,
    cancel: world.signal,
    scope,
    mask,
    baselines: new Map(),
    progress: world.log,
  };
}
