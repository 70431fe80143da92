import { describe, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import type { Step, Trace } from '../../src/base/trace.ts';
import { renderHtml } from '../../src/report/html/html.ts';
import { explanationSaying, second } from '../support/explanations.ts';
import { drawn, rowsOf, textsOf, useReportPages } from '../support/report-page.ts';
import { bar, crowdedJob, lane, mark, shopJob, traced, traceWith } from '../support/traces.ts';

const pages = useReportPages();
const open = (trace: Trace, title = 'e2e') => pages.open(renderHtml(trace, title));

const chain = [
  'shop/persistentvolumeclaim/data, cause',
  'shop/statefulset/db, victim',
  'shop/service/db, victim',
  'shop/deployment/api, victim',
  'web/deployment/front, victim',
];
const details = async (page: Page) => (await textsOf(page, '.chosen-item')).join();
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
    const page = await open(shopJob);
    expect((await textsOf(page, 'article')).join()).toMatch(
      /data.*db\.yaml:31.*"gp3" does not exist.*so shop\/statefulset\/db cannot.*Try: leave out.*10:00:41 event.*not found/,
    );
    expect(await rowsOf(page, '.lit')).toEqual(chain);

    await page.getByRole('radio', { name: /seed/ }).click();
    expect(await rowsOf(page, '.lit')).toEqual(['tools/job/seed, also seen']);
    expect(await textsOf(page, 'article h2')).toEqual(['it failed once']);
  });

  test('choosing a cause brings back its victims from behind a fold', async () => {
    const page = await open(shopJob);
    await page.getByRole('treeitem', { name: 'The chosen cause' }).click();
    expect(await rowsOf(page, '.lit')).toEqual([]);
    await page.getByRole('radio', { name: /data/ }).click();
    expect(await rowsOf(page, '.lit')).toEqual(chain);
  });

  test('a bar shows its conditions, events and log lines, a mark its text, and a victim its problem', async () => {
    const page = await open(shopJob);
    await page.locator('.bar', { hasText: 'crashed' }).click();
    expect(await details(page)).toMatch(
      /10:00:48 – 10:05:00.*Ready is False.*Back-off.*Log of pod.*connection refused/,
    );
    await page.locator('.mark', { has: page.locator('.refusal') }).click();
    expect(await details(page)).toContain('a patch was refused');
    await page.locator('article').getByRole('link', { name: 'shop/service/db' }).click();
    expect(await details(page)).toContain('has no endpoints');
    await page.getByRole('button', { name: 'Close' }).click();
    expect(await details(page)).toBe('');
  });

  test("it filters by evidence, hides what was healthy, and finds the cluster's own objects when asked", async () => {
    const page = await open(shopJob);
    const all = await rowsOf(page);
    await page.getByRole('checkbox', { name: 'Hide healthy' }).check();
    const unwell = await rowsOf(page);
    expect(all.filter((row) => !unwell.includes(row))).toEqual([
      ...['default', 'default/configmap/settings', 'shop', 'shop/serviceaccount/default'],
    ]);

    await page.getByRole('searchbox').fill('DIAL tcp');
    expect(await rowsOf(page)).toEqual(['The chosen cause', 'shop/deployment/api, victim']);
    expect(await textsOf(page, 'output')).toEqual(['1 of 12 lanes']);
    await page.getByRole('searchbox').fill('coredns');
    expect(await textsOf(page, '.empty')).toEqual(['No object with a problem matches.']);
    await page.getByRole('button', { name: 'Show 1 healthy' }).click();
    expect(await rowsOf(page)).toEqual(['kube-system', 'kube-system/deployment/coredns']);
  });

  test('a mark stands under its time, the wheel zooms around the pointer, and a drag pans', async () => {
    const page = await open(shopJob);
    const middleOf = (selector: string) => boxOf(page, selector).then(({ x, width }) => x + width / 2);
    const [refusal, seed] = ['.mark[title^="10:03:00"]', '.bar[title*="failed once"]'];
    const [x, before] = [await middleOf(refusal), await boxOf(page, seed)];
    expect(Math.abs(x - (await middleOf('.axis :text("10:03:00")')))).toBeLessThan(1);

    await page.mouse.move(x, before.y);
    await page.keyboard.down('Control');
    for (let notch = 0; notch < 2; notch++) await page.mouse.wheel(0, -100).then(() => drawn(page));
    await page.keyboard.up('Control');
    expect((await boxOf(page, seed)).width / before.width).toBeCloseTo(2, 1);
    expect(Math.abs((await middleOf(refusal)) - x)).toBeLessThan(2);

    await page.mouse.down();
    await page.mouse.move(x - 100, before.y, { steps: 4 });
    await page.mouse.up();
    expect(Math.abs((await middleOf(refusal)) - (x - 100))).toBeLessThan(2);
    expect(await details(page)).toBe('');

    await page.getByRole('button', { name: 'Whole job' }).click();
    expect(await boxOf(page, seed)).toEqual(before);
  });
});

describe('with the keyboard', () => {
  test('it chooses a cause, filters, and steps through objects and their problems', async () => {
    const page = await open(shopJob);
    await press(page, 'Tab', 'ArrowDown');
    expect(await rowsOf(page, '.lit')).toEqual(['tools/job/seed, also seen']);

    await press(page, '/');
    await page.keyboard.type('shop/pod');
    expect(await rowsOf(page)).toEqual(['shop', 'shop/deployment/api', 'shop/pod/api-5d9-x2k']);

    // Past the list of namespaces, which has keys of its own.
    await press(page, 'Tab', 'Tab', 'End', 'Enter', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'ArrowLeft');
    expect(await details(page)).toContain('restart 2 of api');
    await press(page, 'ArrowUp');
    expect(await details(page)).toContain('slow to start');
    await press(page, 'Tab', 'Escape');
    expect(await details(page)).toBe('');
    await press(page, 'Space');
    expect(await rowsOf(page)).toEqual(['shop', 'shop/deployment/api']);
  });

  test('it zooms and pans, and never leaves the job', async () => {
    const page = await open(shopJob);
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
    const page = await open(crowdedJob(2000, 1));
    await page.getByRole('tree').press('End');
    expect(await rowsOf(page, '[aria-selected=true]')).toEqual(['team-19/pod/app-499-1999']);
    expect((await rowsOf(page)).length).toBeLessThan(50);
    const [row, tree] = [await boxOf(page, '[aria-selected=true]'), await boxOf(page, '[role=tree]')];
    expect(Math.abs(row.y + row.height - (tree.y + tree.height))).toBeLessThan(1);
  });
});

test('with no cause and no object, it says what was watched, what could not be, and what it has left out', async () => {
  const page = await open(traceWith({ endedAt: second(0), unread: ['the audit log'], leftOut: ['9 lines'] }));
  expect(await page.locator('main').innerText()).toMatch(
    /No cause found.*watched 12 objects.*audit log.*Left out.*9 lines.*No object was/s,
  );
});

test('an address that names nothing valid, or a damaged file, still shows the lanes', async () => {
  const page = await pages.open(renderHtml(shopJob, 'e2e').replace('id="records">', '$&AAAA'));
  await page.evaluate(
    `location.hash = 'cause=9&lane=shop/service/db&item=7&details=large&tab=yaml&from=1&to=x&at=1e99'`,
  );
  await page.getByText('This part of the file is damaged').waitFor();
  await page.getByRole('button', { name: 'Shrink' }).click();
  expect(await rowsOf(page, '[aria-selected=true]')).toEqual(['shop/service/db']);
});

describe('hostile text', () => {
  const markup = () =>
    `"'></script></title></style><!--<script>console.log(1)</script><img src=${pages.origin()}/img onerror=console.log(2)>` +
    `<style>@import '${pages.origin()}/css';</style><a href=javascript:console.log(3)>$& &lt;`;

  function jobSaying(text: string): Trace {
    const { causes, unread } = explanationSaying(text);
    const bars = [bar(10, 20, text, { reason: text, evidence: [{ text, heading: text }] })];
    const [at, key] = [second(15), 'shop/pod/p'];
    const changes = [{ path: text, after: text }];
    const steps: Step[] = [{ at, type: 'change', about: text, text, changes }];
    const lanes = [
      lane('test/1', { test: { title: text, message: text, did: text, outcome: text, hasFailed: true }, since: at }),
      lane(text, { owner: text, bars, marks: [mark(15, 'refusal', text)] }),
      lane(key, { file: text }),
    ];
    const story = { key: 'test/1', requests: steps, objects: [], controllers: [{ key }], notes: [text] };
    return {
      ...traceWith({ causes: causes.map(traced), unread, leftOut: unread, lanes }),
      records: {
        objects: [
          { key, resource: 'pods', versions: [{ at, writer: text, data: { [text]: text } }], steps, leftOut: 0 },
        ],
        logs: [{ key, container: text, run: 0, times: [at], lines: [text], unread: text }],
        stories: [{ ...story, stretch: { since: at, until: at }, green: { since: at, steps } }],
      },
    };
  }

  test('in every field is shown as it is, and makes no element', async () => {
    const text = markup();
    const page = await open(jobSaying(`\u202e\u001b[31m${text}`), text);
    async function expectIn(...places: string[]) {
      for (const place of places) expect(await page.locator(place).first().textContent()).toContain(text);
      expect(await page.locator('body').textContent()).not.toContain('\u202e');
      expect(await page.locator('body :is(script, style, img, a:not([href^="#"]))').count()).toBe(0);
    }
    expect(await page.title()).toContain(text);
    await expectIn('h1', '.choice b', '.choice span', '.unread li', 'article h2', 'article code', '.victims');
    await expectIn('.remedy', 'article .heading', 'article samp', '.bar', 'aside h2', '.said', '.note', '.ending');
    await expectIn('[aria-label="This run"] ins', '[aria-label="The last green run"] li');
    expect(await page.locator('body').textContent()).not.toContain('[31m');
    await page.getByRole('link', { name: 'The whole log' }).click();
    await expectIn('aside code', '.note', '.lines b', '.lines samp');
    await page.getByRole('link', { name: 'YAML' }).click();
    await expectIn('.versions p');
    await page.locator('.bar').click();
    await expectIn('aside h2', 'aside b', '.message', 'aside samp', '.items li:last-child');
  });

  test('would neither run nor load anything, even if it became markup', async () => {
    const page = await pages.open(
      renderHtml(shopJob, 'e2e').replace('<body>', () => `<body>${markup().replace('<!--', '')}`),
    );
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
