import { beforeAll, describe, expect, test } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { renderHtml } from '../../src/report/html/html.ts';
import { drawn, rowsOf, textsOf, useReportPages } from '../support/report-page.ts';
import { shopJob } from '../support/traces.ts';
import { htmlOf, widgetJob } from '../support/widget-job.ts';

const pages = useReportPages();
const reports = { shop: renderHtml(shopJob, 'e2e'), widget: '' };
beforeAll(async () => void (reports.widget = await htmlOf(widgetJob())));

const textOf = async (page: Page, selector: string) => (await textsOf(page, selector)).join('\n');
const link = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).last();
const stepsOf = async (page: Page, label: string) => {
  await page.locator('.steps').last().waitFor({ state: 'attached' });
  return textsOf(page, `.steps[aria-label="${label}"] > li`);
};
const matching = (...patterns: RegExp[]) => patterns.map((each) => expect.stringMatching(each));

// Each width meets each theme and each way of input.
describe.each([
  { width: 1400, theme: 'light', input: 'mouse' },
  { width: 1400, theme: 'dark', input: 'keyboard' },
  { width: 390, theme: 'light', input: 'keyboard' },
  { width: 390, theme: 'dark', input: 'mouse' },
] as const)('$width px, $theme, by $input', ({ input, ...view }) => {
  const isNarrow = view.width < 900;
  const open = (name: keyof typeof reports) => pages.open(reports[name], view);
  const use = (control: Locator, key = 'Enter') => (input === 'mouse' ? control.click() : control.press(key));
  const close = (page: Page) =>
    input === 'mouse' ? page.getByRole('button', { name: 'Close' }).click() : page.keyboard.press('Escape');

  /** Finds a lane with the filter, and opens its details. */
  async function openLane(page: Page, name: string): Promise<void> {
    await page.getByRole('searchbox', { name: 'Filter' }).fill(name);
    const row = page.getByRole('treeitem', { name }).last();
    if (input === 'mouse') await row.locator('.name').click();
    else for (const key of ['End', 'Enter']) await drawn(page).then(() => page.getByRole('tree').press(key));
    expect(await textOf(page, 'aside h2')).toBe(name);
  }

  /** Nothing is wider than the window, and the pane has the theme's colours. */
  async function expectToFit(page: Page): Promise<void> {
    const seen = await page.evaluate(`({
      overflowing: [...document.querySelectorAll('html, aside, article')].filter((it) => it.scrollWidth > it.clientWidth).length,
      colours: ['color', 'backgroundColor'].map((name) => getComputedStyle(document.querySelector('aside'))[name]).join(),
    })`);
    const colours = { light: 'rgb(31, 35, 40),rgb(255, 255, 255)', dark: 'rgb(230, 237, 243),rgb(13, 17, 23)' };
    expect(seen).toEqual({ overflowing: 0, colours: colours[view.theme] });
  }

  test("it opens on the failed test and its cause, and tells that test's story beside the green run's", async () => {
    const page = await open('widget');
    expect(await textOf(page, 'article')).toMatch(/failed.*a Widget grows.*widget_test\.go:41.*cause.*shop\/widget\/a/);
    expect(await rowsOf(page, '[aria-selected=true]')).toEqual(['a Widget grows, failed']);
    const colourOf = (type: string) =>
      page.evaluate(`getComputedStyle(document.querySelector('.bar.${type}')).backgroundColor`);
    expect(await colourOf('failed')).not.toBe(await colourOf('passed'));

    if (isNarrow) await use(link(page, 'a Widget grows'));
    const common = matching(
      /^\+0\.00s.*changed shop\/widget\/a *$/,
      /shop\/widget\/a was changed.*- spec\.size: 1\+ spec\.size: 3$/,
      /^\+0\.20s.*resizing, as asked/,
    );
    expect(await stepsOf(page, 'This run')).toEqual([
      ...common,
      ...matching(/Resizing: to 3/, /read shop\/widget\/a 15 times/),
    ]);
    expect(await stepsOf(page, 'The last green run')).toEqual([
      ...common,
      ...matching(/^\+1\.50s.*was changed by deployment\/manager *- status\.size: 1\+ status\.size: 3$/),
    ]);
    const [red, green] = await Promise.all([0, 1].map((n) => page.locator('.runs > div').nth(n).boundingBox()));
    expect(green!.y > red!.y).toBe(isNarrow);
    await use(page.locator('summary', { hasText: 'Before its last step' }));
    expect(await page.locator('.part').first().innerText()).toMatch(/created by e2e\.test.*by deployment\/manager/s);
    expect((await stepsOf(page, 'After it failed')).at(-1)).toContain('was removed by e2e.test');
    await expectToFit(page);

    await use(link(page, 'pod/manager-1'));
    expect(await textOf(page, '.lines .current')).toMatch(/^00:00:20\.200.*"msg":"resizing/);
  });

  test('an object shows its history, and its YAML at any moment', async () => {
    const page = await open('widget');
    await use(link(page, 'a Widget grows').first());
    await use(page.getByRole('list', { name: 'This run' }).getByRole('link', { name: 'shop/widget/a' }).first());
    expect(await textOf(page, '.lines samp')).toMatch(/^spec:\n {2}size: 3\n.*\nstatus:\n {2}size: 1$/m);
    await page.getByRole('slider').press('Home');
    expect(await textOf(page, '.versions p')).toBe('Version 1 of 3: at 00:00:11.000 it was created by e2e.test.');
    expect(await textOf(page, '.lines samp')).toMatch(/size: 1\n {2}note: as asked$/);
    await page.getByRole('searchbox', { name: 'Search the YAML' }).fill('NOTE');
    expect(await textOf(page, '.current mark')).toBe('note');
    await expectToFit(page);

    await (input === 'mouse' ? link(page, 'History').click() : page.locator('aside').press('2'));
    expect(await stepsOf(page, 'History')).toEqual(
      matching(/created/, /\+ status\.size: 1/, /\+ spec\.size: 3/, /resizing/, /Resizing/, /removed/),
    );
  });

  test('a deleted pod shows its log in order, with a search, and leads to its owner', async () => {
    const page = await open('widget');
    await openLane(page, 'shop/pod/seed-1');
    await use(link(page, 'Log'));
    await page.locator('.lines').waitFor();
    expect((await textsOf(page, '.lines samp')).slice(-2)).toEqual(['row 598 seeded', 'row 599 seeded']);
    await page.getByRole('searchbox', { name: 'Search the Log' }).fill('Skipped');
    expect(await textOf(page, '.current samp')).toBe('row 7 skipped');
    await use(page.getByRole('button', { name: 'Previous match' }));
    expect([await textOf(page, '.current samp'), await textOf(page, '.find output')]).toEqual([
      'row 507 skipped',
      '3 of 3',
    ]);
    await expectToFit(page);

    await use(link(page, 'shop/job/seed'));
    await use(link(page, 'Log'));
    expect(await textOf(page, '.lines b')).toBe('pod/seed-1, main');
  });

  test("a stuck pod is not healthy, a Helm object has its file, and the cluster's own stay out of the way", async () => {
    const page = await open('widget');
    if (!isNarrow) await close(page);
    const all = await rowsOf(page);
    expect(all.filter((row) => /kindguard|kubernetes/.test(row))).toEqual([]);
    await use(page.getByRole('checkbox', { name: 'Hide healthy' }), 'Space');
    const lifeline = (name: string) => page.getByRole('treeitem', { name }).locator('.life');
    await page.getByRole('searchbox', { name: 'Filter' }).fill('secret/login');
    expect(await rowsOf(page)).toContain('shop/secret/login');
    expect(await lifeline('shop/secret/login').count()).toBe(0);

    await openLane(page, 'shop/pod/web-1');
    expect(await textOf(page, '.chosen-item')).toMatch(/image-pull.*web:1/);
    await use(link(page, 'shop/deployment/web'));
    expect(await textOf(page, 'aside code')).toBe('shop/templates/web.yaml');
  });

  test('the address keeps the place, Back undoes a choice, and a cause can be copied', async () => {
    const page = await open('shop');
    await use(page.getByRole('button', { name: 'Copy' }));
    await page.getByRole('button', { name: 'Copied' }).waitFor();
    expect(await page.evaluate('navigator.clipboard.readText()')).toMatch(
      /^Cause: shop\/persistentvolumeclaim\/data: it cannot be bound.*db\.yaml:31\n {2}so shop.*Try: leave.*Seen \(event\)/s,
    );
    await use(page.getByRole('radio', { name: /seed/ }), 'Space');
    await page.getByRole('searchbox').fill('tools');
    await use(link(page, 'tools/job/seed'));
    await page.reload();
    const place = async () => [await textOf(page, 'article h2'), await textOf(page, 'aside h2')];
    expect([...(await place()), await page.locator('.toolbar [type=search]').inputValue()]).toEqual([
      ...['it failed once', 'tools/job/seed', 'tools'],
    ]);
    await page.goBack();
    expect(await place()).toEqual(['it failed once', '']);
    await page.goBack();
    expect(await place()).toEqual([expect.stringContaining('cannot be bound'), '']);
  });

  test("a victim's link opens its own bar, the keys work from there, and Escape closes it", async () => {
    const page = await open('shop');
    expect((await rowsOf(page)).slice(0, 6)).toEqual([
      ...['The chosen cause', 'shop/persistentvolumeclaim/data, cause', 'shop/statefulset/db, victim'],
      ...['shop/service/db, victim', 'shop/deployment/api, victim', 'web/deployment/front, victim'],
    ]);
    await use(link(page, 'shop/deployment/api'));
    expect(await textOf(page, '.chosen-item')).toMatch(
      /crashed 5 times.*Because of shop\/persistentvolumeclaim\/data.*depends on shop\/service\/db.*Back-off.*refused/,
    );
    const [pane, evidence] = await Promise.all(
      ['aside', 'aside samp'].map((each) => page.locator(each).first().boundingBox()),
    );
    expect([pane!.height > 400, evidence!.width > 300]).toEqual([true, true]);
    await expectToFit(page);
    await page.keyboard.press('ArrowLeft');
    expect(await textOf(page, '.message')).toBe('it was slow to start');
    await page.keyboard.press('Escape');
    expect(await textOf(page, 'aside')).toBe('');
    await page.keyboard.press('ArrowDown');
    expect(await rowsOf(page, '[aria-selected=true]')).toEqual(['web/deployment/front, victim']);
    const cutNames = "[...document.querySelectorAll('.name')].filter((it) => it.scrollWidth > it.clientWidth).length";
    expect(await page.evaluate(cutNames)).toBe(0);
  });

  test('choosing a cause brings it into view and keeps the filter, which can pick out one namespace', async () => {
    const page = await open('shop');
    await page.getByRole('combobox', { name: 'Namespace' }).selectOption('default');
    expect(await rowsOf(page)).toEqual(['default', 'default/configmap/settings']);
    const zoomIn = () => use(page.getByRole('button', { name: 'Zoom in' })).then(() => drawn(page));
    await zoomIn();
    await zoomIn();
    // Around the middle, since the chosen cause is hidden.
    expect(await textsOf(page, '.axis time')).toContain('10:02:30');

    await use(page.getByRole('radio', { name: /seed/ }), 'Space');
    expect(await rowsOf(page)).toEqual([
      ...['The chosen cause', 'tools/job/seed, also seen', 'default', 'default/configmap/settings'],
    ]);
    expect(await textsOf(page, '.bar:not(.cut-start)')).toEqual(['it failed once']);
    await page.getByRole('combobox', { name: 'Namespace' }).selectOption('web');
    expect(await textsOf(page, '.bar.cut-start.cut-end')).toEqual(['is not ready']);
  });
});
