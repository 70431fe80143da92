import { describe, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { explanationOf, explanationSaying, second } from '../support/explanations.ts';
import { drawn, rowsOf, textsOf, useReportPages } from '../support/report-page.ts';
import { bar, lane, largeJob, mark, shopJob, type ExplainedJob } from '../support/timelines.ts';

const pages = useReportPages();

const chain = [
  'shop/persistentvolumeclaim/data, cause',
  'shop/deployment/api, victim',
  'shop/service/db, victim',
  'shop/statefulset/db, victim',
];
const details = async (page: Page) => (await textsOf(page, 'aside [aria-live]')).join();
const axis = (page: Page) => textsOf(page, '.axis time');

async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
}

async function boxOf(page: Page, selector: string) {
  await drawn(page);
  return (await page.locator(selector).boundingBox())!;
}

describe('with the mouse', () => {
  test('it opens on the first cause, and choosing another lights that one up instead', async () => {
    const page = await pages.open(shopJob);
    expect((await textsOf(page, 'article')).join()).toMatch(
      /data.*db\.yaml:31.*"gp3" does not exist.*so shop\/statefulset\/db cannot.*Try: leave out.*10:00:41 event.*not found/,
    );
    expect(await rowsOf(page, '.lit')).toEqual(chain);

    await page.getByRole('radio', { name: /seed/ }).click();
    expect(await rowsOf(page, '.lit')).toEqual(['tools/job/seed, also seen']);
    expect(await textsOf(page, 'article h2')).toEqual(['it failed once']);
  });

  test('choosing a cause brings back its victims from behind a fold or a filter', async () => {
    const page = await pages.open(shopJob);
    await page.getByRole('searchbox').fill('web');
    await page.getByRole('treeitem', { name: 'shop', exact: true }).click();
    expect(await rowsOf(page)).toEqual(['shop']);

    await page.getByRole('radio', { name: /data/ }).click();
    expect(await rowsOf(page, '.lit')).toEqual(chain);
  });

  test('a bar shows its conditions, events and log lines, a mark its text, and a victim its trouble', async () => {
    const page = await pages.open(shopJob);
    await page.locator('.bar', { hasText: 'crashed' }).click();
    expect(await details(page)).toMatch(
      /10:00:48 – 10:05:00.*Ready is False.*Back-off.*Log of pod.*connection refused/,
    );
    await page.locator('.mark', { has: page.locator('.refusal') }).click();
    expect(await details(page)).toContain('a patch was refused');
    await page.getByRole('button', { name: 'shop/service/db' }).click();
    expect(await details(page)).toContain('has no endpoints');
    await page.getByRole('button', { name: 'Close' }).click();
    expect(await details(page)).toBe('');
  });

  test('it filters by a log line, and hides what was healthy', async () => {
    const page = await pages.open(shopJob);
    const all = await rowsOf(page);
    await page.getByRole('checkbox', { name: 'Hide healthy' }).check();
    const troubled = await rowsOf(page);
    expect(all.filter((row) => !troubled.includes(row))).toEqual([
      ...['shop/deployment/web', 'Cluster-wide', 'node/worker'],
      ...['kube-system', 'kube-system/deployment/coredns'],
    ]);

    await page.getByRole('searchbox').fill('DIAL tcp');
    expect(await rowsOf(page)).toEqual(['shop', 'shop/deployment/api, victim']);
    expect(await textsOf(page, 'output')).toEqual(['1 of 10 objects']);
    await page.getByRole('searchbox').fill('coredns');
    expect(await textsOf(page, '.empty')).toEqual(['No troubled object matches.']);
  });

  test('a mark stands under its time, the wheel zooms around the pointer, and a drag pans', async () => {
    const page = await pages.open(shopJob);
    const middleOf = (selector: string) => boxOf(page, selector).then(({ x, width }) => x + width / 2);
    const [testMark, seed] = ['.mark[title^="10:03:00"]', '.bar[title*="failed once"]'];
    const [x, before] = [await middleOf(testMark), await boxOf(page, seed)];
    expect(Math.abs(x - (await middleOf('.axis :text("10:03:00")')))).toBeLessThan(1);

    await page.mouse.move(x, before.y);
    await page.keyboard.down('Control');
    for (let notch = 0; notch < 2; notch++) await page.mouse.wheel(0, -100).then(() => drawn(page));
    await page.keyboard.up('Control');
    expect((await boxOf(page, seed)).width / before.width).toBeCloseTo(2, 1);
    expect(Math.abs((await middleOf(testMark)) - x)).toBeLessThan(2);

    await page.mouse.down();
    await page.mouse.move(x - 100, before.y, { steps: 4 });
    await page.mouse.up();
    expect(Math.abs((await middleOf(testMark)) - (x - 100))).toBeLessThan(2);
    expect(await details(page)).toBe('');

    await page.getByRole('button', { name: 'Whole job' }).click();
    expect(await boxOf(page, seed)).toEqual(before);
  });
});

describe('with the keyboard', () => {
  test('it chooses a cause, filters, and steps through objects and their troubles', async () => {
    const page = await pages.open(shopJob);
    await press(page, 'Tab', 'ArrowDown');
    expect(await rowsOf(page, '.lit')).toEqual(['tools/job/seed, also seen']);

    await press(page, '/');
    await page.keyboard.type('shop/pod');
    expect(await rowsOf(page)).toEqual(['shop', 'shop/deployment/api', 'shop/pod/api-5d9-x2k']);

    // Past the checkbox and the three buttons.
    await press(page, ...Array<string>(5).fill('Tab'), 'End', 'Enter', 'ArrowRight', 'ArrowRight', 'ArrowLeft');
    expect(await details(page)).toContain('restart 2 of api');
    await press(page, 'ArrowUp');
    expect(await details(page)).toContain('crashed 5 times');
    await press(page, 'Tab', 'Escape', 'Space');
    expect(await details(page)).toBe('');
    expect(await rowsOf(page)).toEqual(['shop', 'shop/deployment/api']);
  });

  test('it zooms and pans, and never leaves the job', async () => {
    const page = await pages.open(shopJob);
    const whole = await axis(page);
    await page.getByRole('tree').focus();
    await press(page, '+', '+');
    // Around the start of the chosen cause.
    expect(await axis(page)).toEqual(['10:00:45', '10:01:00', '10:01:15', '10:01:30']);
    await press(page, ...Array<string>(20).fill('Shift+ArrowRight'));
    expect((await axis(page)).at(-1)).toBe('10:05:00');
    await press(page, '-', '-', '-');
    expect(await axis(page)).toEqual(whole);
    await press(page, '+', '0');
    expect(await axis(page)).toEqual(whole);
  });

  test('of 2,000 objects a screenful is drawn, and the last is one key away', async () => {
    const page = await pages.open(largeJob(2000, 1));
    await page.getByRole('tree').press('End');
    expect(await rowsOf(page, '[aria-selected=true]')).toEqual(['team-19/pod/app-499-1999']);
    expect((await rowsOf(page)).length).toBeLessThan(50);
    const [row, tree] = [await boxOf(page, '[aria-selected=true]'), await boxOf(page, '[role=tree]')];
    expect(Math.abs(row.y + row.height - (tree.y + tree.height))).toBeLessThan(1);
  });
});

test('with no cause and no object, it says what was watched and what could not be', async () => {
  const timeline = { startedAt: second(0), endedAt: second(0), lanes: [] };
  const page = await pages.open({ explanation: explanationOf([], ['the audit log']), timeline });
  expect(await page.locator('main').innerText()).toMatch(
    /No cause found.*watched 12 objects.*audit log.*No object was/s,
  );
});

test('it follows the dark scheme', async () => {
  const page = await pages.open(shopJob);
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  expect(await background()).toBe('rgb(246, 248, 250)');
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).toBe('rgb(1, 4, 9)');
});

describe('hostile text', () => {
  const markup = () =>
    `"'></script></title></style><!--<script>console.log(1)</script><img src=${pages.origin()}/img onerror=console.log(2)>` +
    `<style>@import '${pages.origin()}/css';</style><a href=javascript:console.log(3)>$& &lt;`;

  function jobSaying(text: string): ExplainedJob {
    const evidence = [{ text, heading: text }];
    const bars = [bar(10, 20, text, { reason: text, evidence })];
    const lanes = [lane(text, { owner: text, bars, marks: [mark(15, 'refusal', text)] })];
    return { explanation: explanationSaying(text), timeline: { startedAt: second(0), endedAt: second(30), lanes } };
  }

  test('in every field is shown as it is, and makes no element', async () => {
    const text = markup();
    const page = await pages.open(jobSaying(`\u202e\u001b[31m${text}`), { title: text });
    await page.locator('.bar').click();
    expect(await page.title()).toContain(text);
    const places = [
      ...['h1', '.choice.active b', '.choice.active span', '.unread li', 'article h2', 'article code', '.victims'],
      ...['.remedy', 'article .heading', 'article samp', '.bar', 'aside h2', 'aside b', '.message', 'aside samp'],
      '.history li:last-child',
    ];
    for (const place of places) expect(await page.locator(place).textContent()).toContain(text);
    expect(await page.locator('body').textContent()).not.toMatch(/\u202e|\[31m/);
    expect(await page.locator('body :is(script, style, img, a)').count()).toBe(0);
  });

  test('would neither run nor load anything, even if it became markup', async () => {
    const page = await pages.open(shopJob, {
      alter: (html) => html.replace('<body>', () => `<body>${markup().replace('<!--', '')}`),
    });
    expect(await rowsOf(page, '.lit')).toEqual(chain);
    await expect(page.evaluate(`fetch('${pages.origin()}/fetch')`)).rejects.toThrow('Failed to fetch');
    await expect(page.evaluate(`document.body.innerHTML = '<b>'`)).rejects.toThrow('TrustedHTML');
    const complaints = pages.complaints.splice(0);
    for (const directive of ['script-src', 'style-src', 'img-src']) expect(complaints.join()).toContain(directive);
    expect(complaints.filter((each) => /^\d$/.test(each))).toEqual([]);
    // None of them has reached the server, which is checked after each test.
    pages.attempts.splice(0);
  });
});
