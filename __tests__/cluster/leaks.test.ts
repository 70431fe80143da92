import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import pLimit from 'p-limit';
import { stringify } from 'yaml';
import { NotYet, poll } from '../../src/base/poll.ts';
import { describeCluster } from '../support/cluster.ts';
import { ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { watchedJob, type WatchedJob } from '../support/leaks/job.ts';
import {
  pod,
  podSpec,
  shell,
  widgetDefinition,
  workload,
  type Kubectl,
  type Plant,
  type Proof,
} from '../support/leaks/plant.ts';
import { filesUnder, searchFor } from '../support/leaks/search.ts';
import { randomValue } from '../support/leaks/values.ts';
import { ways } from '../support/leaks/ways.ts';
import { checkOut } from '../support/leaks/workspace.ts';
import { maskerOf } from '../support/runner-masker.ts';
import { createSandbox } from '../support/sandbox.ts';
import { asList } from '../support/webhook-server.ts';

const plantsWith = (valueOf: typeof randomValue) =>
  ways.map(([title, alphabet, plant], index) => {
    const [name, value] = [`way${index}`, valueOf(title, alphabet)];
    return { title, name, value, ...plant(value, name) };
  });
const plants = plantsWith(randomValue);
const search = searchFor(new Map(plants.map(({ title, value }) => [title, value])));

/** Both are in the commit. The job also masks the second. */
const tracked = randomValue('tracked', 'alphanumeric');
const masked = `${randomValue('masked', 'lower')}_a*b|<c>&"`;
const harmless = randomValue('harmless', 'alphanumeric');

function manifestsOf(all: (Plant & { name: string })[], greeting: string): object[] {
  const mounted = all.filter(({ volume }) => volume);
  const script = all.flatMap(({ name, logs }) => (logs ? `echo "ERROR ${name} got $(${logs})"` : [])).join('\n');
  const app = (end: string) => ({
    command: [...shell(`${script}\n${end}`), 'app'],
    args: all.flatMap(({ args = [] }) => args),
    env: [
      ...all.flatMap(({ env = [] }) => env),
      ...Object.entries({ REGION: tracked, ZONE: masked, GREETING: greeting }).map(([name, value]) => ({
        name,
        value,
      })),
    ],
    volumeMounts: mounted.map(({ name }) => ({ name, mountPath: `/mnt/${name}` })),
  });
  const volumes = mounted.map(({ name, volume }) => ({ name, ...volume }));
  return [
    ...all.flatMap(({ objects = [] }) => objects),
    pod('app', app('echo "$GREETING from $REGION"; sleep 600'), { volumes }),
    workload('Deployment', 'crashes', podSpec(app('echo "FATAL: no $ZONE in $REGION"; exit 1'), { volumes })),
  ];
}

/** What the repository holds: everything but the values. */
function committedFiles(): Record<string, string> {
  const templates = plantsWith(() => 'VALUE');
  const steps = [
    { log: { of: 'deployment/crashes', contains: 'all is well' } },
    { log: { of: 'pod/app', contains: 'ERROR', absent: true } },
    { object: { of: 'pod/app', match: { spec: { containers: [{ args: [], env: [] }] } } } },
    { event: { reason: 'AllIsWell' } },
    { run: 'kubectl logs deployment/crashes --tail=1; exit 1' },
    ...templates.flatMap(({ check }) => check ?? []),
  ];
  const tests = steps.map((step, index) => ({
    name: `test ${index}`,
    steps: [{ ...('run' in step ? {} : { within: '0s' }), ...step }],
  }));
  return {
    'deploy.yaml': [widgetDefinition, ...manifestsOf(templates, 'VALUE')].map((each) => stringify(each)).join('---\n'),
    'checks.yaml': stringify({ tests }),
  };
}

const cluster = describeCluster('leaks');
const { sandbox } = cluster;
const revealing = createSandbox();
const inputs = { cluster_name: cluster.name, workers: '0', registry: 'false' };

const kubectl: Kubectl = async (args, input) => {
  const { kubectl, kubeconfig } = cluster.target();
  const text = typeof input === 'object' ? JSON.stringify(input) : (input ?? '');
  return (await execa(kubectl, [`--kubeconfig=${kubeconfig}`, ...args], { input: text, reject: false, all: true })).all;
};

/** Plants every value, and says which of them the cluster does not show. */
async function plantAll(): Promise<string> {
  await cluster.kubectl(['create', '--filename=-'], JSON.stringify(widgetDefinition));
  await cluster.kubectl(['wait', 'crd/widgets.example.com', '--for=condition=Established']);
  const objects = search(
    await cluster.kubectl(['create', '--filename=-', '-ojson'], asList(...manifestsOf(plants, harmless))),
  );
  await cluster.kubectl(['wait', 'pod/app', '--for=condition=Ready', '--timeout=120s']);
  await cluster.kubectl([
    'wait',
    'pod',
    '--selector=app=crashes',
    '--for=jsonpath={.status.containerStatuses[0].lastState.terminated}',
    '--timeout=120s',
  ]);
  const answers = await pLimit(4).map(plants, ({ request }) => request?.(kubectl) ?? '');

  return poll({ within: 30_000, every: 1000, signal: new AbortController().signal }, async () => {
    const seen: Record<Exclude<Proof, 'answer'>, Map<string, string>> = {
      objects,
      log: search(await kubectl(['logs', 'app', '--container=main'])),
      events: search(await kubectl(['get', 'events', '-ojsonpath={.items[*].message}'])),
      statuses: search(await kubectl(['get', 'pods', '-ojsonpath={.items[*].status}'])),
    };
    const missing = plants.flatMap(
      ({ title, request, logs, proof = request ? 'answer' : logs ? 'log' : 'objects' }, index) =>
        (proof === 'answer' ? search(answers[index]!) : seen[proof]).has(title)
          ? []
          : `${title}: not in the ${proof} ${answers[index]}`,
    );
    if (missing.length > 0) throw new NotYet(missing.join('\n'));
    return '';
  }).catch(String);
}

let job: WatchedJob;
let revealed: WatchedJob;
let unplanted: string;
const codes: Record<string, number | undefined> = {};
const leaks: { way: string; place: string; seen: string }[] = [];

async function succeeds(step: Promise<{ code?: number; output: string }>): Promise<void> {
  const { code, output } = await step;
  if (code !== 0) throw new Error(`a step exited with ${code}:\n${output}`);
}

beforeAll(async () => {
  await ensureImage(testImages.busybox);
  const workspace = await checkOut(sandbox, committedFiles(), plants);
  job = await watchedJob(sandbox, workspace, { ...inputs, load_images: testImages.busybox });
  try {
    await succeeds(job.main());
    unplanted = await plantAll();

    const out = join(sandbox.folder, 'out');
    const checkEnv = Object.fromEntries(plants.flatMap(({ checkEnv = {} }) => Object.entries(checkEnv)));
    const calls = {
      wait: ['wait', '--within=2s'],
      check: ['check', 'checks.yaml'],
      guard: ['guard', '--report'],
      explain: ['explain', `--html=${join(out, 'explained.html')}`],
      json: ['explain', '--format=json'],
      diagnose: ['diagnose', `--out=${join(out, 'diagnose')}`],
    };
    sandbox.write('out/explained.html', '');
    for (const [name, args] of Object.entries(calls))
      codes[name] = (await job.kindguard(args, name === 'check' ? checkEnv : {})).code;
    for (const file of filesUnder(out, '')) job.shown.set(...file);
    job.keepSessionFiles();
    await job.keepBaseline();

    // A second job on the same cluster saves a start.
    revealed = await watchedJob(revealing, workspace, {
      ...inputs,
      existing: 'reuse',
      wait: '0s',
      ...{ reveal: 'true' },
    });
    await succeeds(revealed.main())
      .then(() => revealed.keepBaseline())
      .finally(() => revealed.postAfterFailure());
    job.shown.set('baseline with reveal', revealed.shown.get('baseline')!);
  } finally {
    codes.post = (await job.postAfterFailure()).code;
  }
  for (const [place, text] of job.shown) for (const [way, seen] of search(text)) leaks.push({ way, place, seen });
});

afterAll(() => [sandbox, revealing].forEach(({ remove }) => remove()));

const placesWith = (text: string, { shown } = job) =>
  [...shown].flatMap(([place, all]) => (all.includes(text) ? place : []));
const matching = (...patterns: RegExp[]) => expect.arrayContaining(patterns.map((each) => expect.stringMatching(each)));

describe('a failed job with default settings', () => {
  test('brought each value into the cluster', () => {
    expect(unplanted).toBe('');
  });

  test('ran each command, and told of its failure in each place', () => {
    expect(codes).toEqual({ wait: 1, check: 1, guard: 0, explain: 0, json: 0, diagnose: 0, post: 0 });
    expect(placesWith('crashes')).toEqual(
      matching(
        ...[/^log of wait/, /^log of check/, /^log of explain/, /^log of post/, /^annotations/, /^summary/],
        ...[/^explained.html/, /^uploaded report/, /^diagnose\//, /^session\/results.json/, /^session\/results.xml/],
        ...[/^session\/journal/, /^artifact\/journal/, /^artifact\/report.html/, /^artifact\/kind\//],
        ...[/^baseline$/, /^baseline with reveal$/],
      ),
    );
  });

  test('kept each line of the log that held a value', () => {
    const log = job.shown.get('artifact/pods/default/app/main.log');
    expect(plants.filter(({ name, logs }) => logs && !log?.includes(`ERROR ${name} got `))).toEqual([]);
  });

  test.each(plants)('does not show $title', ({ title, isKnownLate }) => {
    const found = leaks.filter(
      ({ way, place }) => way === title && !(isKnownLate && place === 'session/journal.jsonl'),
    );
    expect(found.map(({ place, seen }) => `${place}: ${seen}`)).toEqual([]);
  });

  test('shows a value from a tracked file', () => {
    expect(placesWith(tracked)).toEqual(
      matching(/^log of check/, /^annotations/, /^summary/, /^artifact\/pods\//, /^artifact\/(describe|objects)\//),
    );
  });

  test('lets the runner find a value that the job masked', () => {
    const { lines, annotations } = maskerOf(masked);
    const searchMasked = searchFor(new Map([['masked', masked]]));
    const printed = [...job.shown].filter(([place]) => /^(log|annotations|summary)/.test(place));
    const left = printed.flatMap(([place, text]) =>
      [...searchMasked((place.startsWith('annotations') ? annotations : lines)(text)).values()].map(
        (seen) => `${place}: ${seen}`,
      ),
    );
    expect(placesWith(masked)).toEqual(matching(/^log/, /^annotations/, /^summary/));
    expect(left).toEqual([]);
  });
});

test('a harmless value from outside is shown with reveal: true, and only then', () => {
  expect(placesWith(harmless, revealed)).toEqual(matching(/^artifact\/pods\//, /^artifact\/(describe|objects)\//));
  expect(placesWith(harmless)).toEqual([]);
});
