// The size of a report of 2,000 objects and an hour of history, and how long Chromium takes to open it and to filter it.
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../../__tests__/support/chromium.ts';
import { createSandbox } from '../../__tests__/support/sandbox.ts';
import { largeJob } from '../../__tests__/support/timelines.ts';
import { renderHtml } from '../../src/report/html/html.ts';

const allowed = { megabytes: 10, opening: 2000 };
const rounds = 5;

const sandbox = createSandbox();
const browser = await launchChromium();
try {
  // With few lines all evidence is kept. With many, it is thinned to fit.
  for (const lines of [4, 50]) {
    const { explanation, timeline } = largeJob(2000, lines);
    let file = '';
    const writing = await timed(
      () => (file = sandbox.write('report.html', renderHtml(explanation, timeline, 'large'))),
    );
    const megabytes = statSync(file).size / 1e6;
    const runs = [];
    for (let round = 0; round < rounds; round++) runs.push(await open(file));
    const listed = (times: number[]) => times.toSorted((a, b) => a - b).join(', ');
    console.log(`${lines} lines for each of 6,000 troubles: ${megabytes.toFixed(1)} MB, written in ${writing} ms`);
    console.log(`  opens in ${listed(runs.map(({ opening }) => opening))} ms`);
    console.log(`  filters in ${listed(runs.map(({ filtering }) => filtering))} ms`);
    if (megabytes >= allowed.megabytes || runs.some(({ opening }) => opening >= allowed.opening)) process.exitCode = 1;
  }
} finally {
  await browser.close();
  sandbox.remove();
}

async function open(file: string) {
  const page = await browser.newPage();
  const painted = () => page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
  const opening = await timed(async () => {
    await page.goto(pathToFileURL(file).href);
    await page.waitForSelector('.bar');
    await painted();
  });
  const filtering = await timed(async () => {
    await page.locator('[type=search]').fill('items/1999:');
    await page.waitForSelector('output:text("1 of 2000")');
    await painted();
  });
  await page.close();
  return { opening, filtering };
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}
