// How long the report of an hour's job with 2,000 objects takes to make, and Chromium to open it, filter it and show a log.
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Sent } from '../../__tests__/support/audit-lines.ts';
import { at, backingOff, changed, gone, object, ownedBy, pod } from '../../__tests__/support/cause-recordings.ts';
import { recordingOf, requested, running, seen } from '../../__tests__/support/cause-recordings.ts';
import { launchChromium } from '../../__tests__/support/chromium.ts';
import { createSandbox } from '../../__tests__/support/sandbox.ts';
import { explained, htmlOf, ran } from '../../__tests__/support/widget-job.ts';
import type { SourceEntry } from '../../src/recording/entry.ts';

const allowed = { megabytes: 10, opening: 2000 };
const rounds = 5;
const [apps, podsEach, versionsEach, linesEach, secondsEach] = [500, 3, 10, 100, 7];

const upTo = (count: number) => [...Array(count).keys()];

/** Each test installs a Deployment, polls it and deletes it. One in 25 crashes, and its test fails. */
function app(n: number) {
  const [namespace, name, start, hasFailed] = [`team-${n % 20}`, `app-${n}`, n * secondsEach, n % 25 === 24];
  const annotations = Object.fromEntries(upTo(30).map((key) => [`example.com/setting-${key}`, `${name} has ${key}`]));
  const deployment = object('Deployment.apps', `${namespace}/${name}`, { metadata: { annotations } });
  const pods = upTo(podsEach).map((each) =>
    pod(`${namespace}/${name}-${each}`, hasFailed ? backingOff : running(), { annotations, ...ownedBy(deployment) }),
  );
  const lives = [deployment, ...pods].flatMap((made) => [
    ...upTo(versionsEach).map((step) =>
      seen(start + 0.1 + step / 2, changed(made, { metadata: { labels: { step: String(step) } } }), 'kubelet'),
    ),
    ...(hasFailed ? [] : [gone(start + 6, made)]),
  ]);
  const logs = pods.map(({ metadata: { uid } }): SourceEntry => {
    const times = upTo(linesEach).map((line) => at(start + line / 20));
    const lines = times.map(
      (time, line) => `level=info msg="served /v1/items/${line}" by="${uid}" id=${time % 99_991}`,
    );
    const data = { uid, container: 'main', run: 0, times, lines };
    return { at: at(start + 5), source: 'logs', type: 'added', key: `${uid}/main/0`, data };
  });
  const own: Sent = { user: 'kubernetes-admin', pod: '', group: 'apps', resource: 'deployments', namespace, name };
  const polls = upTo(20).map((poll) => ({ ...own, at: start + 1 + poll / 5, verb: 'get' }));
  return {
    entries: [...lives, ...logs, ...requested({ ...own, at: start + 0.09, code: 201 }, ...polls)],
    test: ran(`${name} serves`, start, start + 6, hasFailed ? { outcome: 'failed', failedAt: at(start + 5) } : {}),
  };
}

const all = upTo(apps).map(app);
const recording = recordingOf(3600, ...all.map(({ entries }) => entries));
const job = explained(recording, { tests: all.map(({ test }) => test) });

const sandbox = createSandbox();
let file = '';
const making = await timed(async () => (file = sandbox.write('report.html', await htmlOf(job))));
const megabytes = statSync(file).size / 1e6;
console.log(`${megabytes.toFixed(1)} MB, made and filtered in ${making} ms`);

const browser = await launchChromium();
try {
  const runs = [];
  for (let round = 0; round < rounds; round++) runs.push(await open());
  for (const step of ['opening', 'filtering', 'log'] as const) {
    const times = runs.map((run) => run[step]).sort((a, b) => a - b);
    console.log(`${step}: ${times.join(', ')} ms`);
  }
  if (megabytes >= allowed.megabytes || runs.some(({ opening }) => opening >= allowed.opening)) process.exitCode = 1;
} finally {
  await browser.close();
  sandbox.remove();
}

async function open() {
  const page = await browser.newPage();
  const shown = async (selector: string) => {
    await page.waitForSelector(selector);
    await page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
  };
  // Until the first failed test's story is there, for which all of the file has been unpacked.
  const opening = await timed(() => page.goto(pathToFileURL(file).href).then(() => shown('.runs .steps')));
  const filtering = await timed(() =>
    page.fill('.toolbar [type=search]', 'pod/app-499-2').then(() => shown('output:text-matches("^1 of")')),
  );
  const log = await timed(() =>
    page.evaluate(`location.hash = 'lane=team-4/deployment/app-24&details=open&tab=log'`).then(() => shown('.lines')),
  );
  await page.close();
  return { opening, filtering, log };
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}
