// What recording and judging cost, on Linux. `real` measures a kind cluster, idle and then with 500 releases and
// 20,000 Events. `growth` measures that load and ten times that load, from a stand-in server. The default is both.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { flagsFor, testInputs } from '../../__tests__/support/environment.ts';
import { installHelmReleaseCrd, playTrace } from '../../__tests__/support/flux-player.ts';
import { createSandbox } from '../../__tests__/support/sandbox.ts';
import { sessionTarget } from '../../src/kube/target.ts';
import { requireSession } from '../../src/session/session.ts';
import { busyRelease, eventsPerRelease } from './guards/load.ts';
import { startStandIn } from './guards/stand-in.ts';
import { recorderUsage } from './recorder-usage.ts';

const releases = 500;
const idleTime = 30_000;
const parts = process.argv.length > 2 ? process.argv.slice(2) : ['real', 'growth'];
const sandbox = createSandbox();

try {
  if (parts.includes('real')) await onRealCluster();
  if (parts.includes('growth')) for (const scale of [1, 10]) await onStandIn(releases * scale);
} finally {
  await sandbox.kindguard(['down']);
  sandbox.remove();
}

async function onRealCluster(): Promise<void> {
  await kindguard('up', ...flagsFor({ ...testInputs, cluster_name: 'benchmark', workers: '0', diagnostics: 'never' }));
  const before = recorderUsage(requireSession(sandbox.env)).seconds;
  await sleep(idleTime);
  const share = (recorderUsage(requireSession(sandbox.env)).seconds - before) / (idleTime / 1000);
  console.log(`idle cluster: the recorder takes ${(share * 100).toFixed(2)}% of a core`);
  await report('idle cluster', 0);

  const { api } = sessionTarget(requireSession(sandbox.env));
  await installHelmReleaseCrd(api);
  const names = Array.from({ length: releases }, (_, index) => `release-${index}`);
  await pLimit(16).map(names, (name) => playTrace(api, busyRelease, { namespace: 'load', name }));
  await report('real cluster', releases);
  await kindguard('down');
}

async function onStandIn(count: number): Promise<void> {
  const standIn = await startStandIn();
  sandbox.env.KUBECONFIG = sandbox.write('kubeconfig', standIn.kubeconfig);
  await kindguard('record', '--context=stand-in', '--diagnostics=never');
  await standIn.play(count);
  await report('stand-in', count);
  await kindguard('down');
  standIn.close();
}

async function report(title: string, count: number): Promise<void> {
  const times = [];
  for (let round = 0; round < 5; round++) {
    const started = performance.now();
    const findings = await kindguard('guard');
    times.push((performance.now() - started) / 1000);
    const passed = findings.filter(({ check, outcome }) => check === 'helmreleases' && outcome === 'pass').length;
    if (passed !== count) throw new Error(`${passed} of ${count} releases passed: ${JSON.stringify(findings[0])}`);
  }
  const { megabytes, seconds, journalMegabytes: journal } = recorderUsage(requireSession(sandbox.env));
  console.log(
    `${title}, ${count} releases, ${count * eventsPerRelease} Events: "kindguard guard" takes ` +
      `${times.sort((a, b) => a - b)[2]?.toFixed(2) ?? ''} s (median of 5); journal ${journal.toFixed(1)} MB; ` +
      `the recorder peaked at ${megabytes.toFixed(0)} MB, and took ${seconds.toFixed(1)} s of CPU in all`,
  );
}

async function kindguard(...args: string[]) {
  const { code, findings, stderr, stdout } = await sandbox.kindguard(args);
  if (code !== 0) throw new Error(`kindguard ${args.join(' ')} failed:\n${stderr}${stdout}`);
  return findings;
}
