import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { silentLog } from '../../../src/base/world.ts';
import { baselineFormat, type Baseline } from '../../../src/baseline/baseline.ts';
import { publicBaseline } from '../../../src/diagnostics/public-baseline.ts';
import { askRecorder, recorderName } from '../../../src/recording/recorder-process.ts';
import { stopBackground } from '../../../src/session/background.ts';
import { requireSession, type Session } from '../../../src/session/session.ts';
import { succeeded } from '../../support/cluster-handle.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';
import { startSecretsApi } from '../../support/secrets-api.ts';

let api: Awaited<ReturnType<typeof startSecretsApi>>;
let sandbox: Sandbox;
let session: Session;
const world = { env: {}, log: silentLog, signal: new AbortController().signal };

beforeEach(async () => {
  api = await startSecretsApi();
  sandbox = createSandbox();
  sandbox.env.KUBECONFIG = sandbox.write('kubeconfig', api.kubeconfig);
});
afterEach(async () => {
  await stopBackground(world, session.folder, recorderName);
  api.stop();
  sandbox.remove();
});

/** With the word wherever a string can stand, but for our own verbs and reasons. */
function baselineWith(word: string, number: number | string, text = word): Baseline {
  const [place, by] = [
    { resource: word, namespace: word, name: word },
    { at: 1, workload: word },
  ];
  const set = { [`status.${word}`]: text, [`spec.ports[${word}].port`]: number, [word]: true };
  return {
    format: baselineFormat,
    tests: [{ name: text, start: 1, end: 2, namespace: word }],
    writes: [{ at: 1, verb: 'create', ...place, mutatedBy: [word] }],
    refusals: [{ at: 1, ...place, message: text }],
    waits: [place],
    objects: [{ ...place, kind: word, versions: [{ ...by, set }], gone: by, lines: [{ at: 1, text }] }],
    watches: [{ workload: word, resource: word }],
    problems: [{ subject: word, reason: 'unbound-claim', message: text }],
  };
}

test.each(['false', 'true'])('with reveal: %s, a baseline keeps only public words', async (reveal) => {
  api.addSecret('db', 'hunter2');
  api.addPod('storefront', 'refused');
  succeeded(await sandbox.kindguard(['record', '--context=fake', '--logs', `--reveal=${reveal}`]));
  session = requireSession(sandbox.env);
  await askRecorder(world, session).answering;
  const shown = async (baseline: Baseline) => JSON.stringify(await publicBaseline(world, session, baseline));

  // Ordinary words, which no filter but the strict rule would take for a secret.
  expect(await shown(baselineWith('correcthorse', 4111111111111111))).not.toMatch(/correcthorse|4111/);
  expect(await shown(baselineWith('storefront', 80, 'tried hunter2'))).not.toContain('hunter2');
  expect(await publicBaseline(world, session, baselineWith('storefront', 80))).toEqual(baselineWith('storefront', 80));
});
