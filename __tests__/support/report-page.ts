import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import { launchChromium } from './chromium.ts';

export interface View {
  width?: number;
  theme?: 'light' | 'dark';
}

export interface ReportPages {
  /** Of the server that gives the page, and that notes every other request. */
  origin: () => string;
  open: (html: string, view?: View) => Promise<Page>;
  /** What the page has logged or thrown. A test that expects some takes them out. */
  complaints: string[];
  /** What the page has tried to load, though the browser may have stopped it. Likewise. */
  attempts: string[];
}

/** Opens reports in one browser. After each test, the page must have asked for nothing and complained of nothing. */
export function useReportPages(): ReportPages {
  let browser: Browser;
  let context: BrowserContext;
  let html = '';
  const [complaints, attempts, arrived]: [string[], string[], string[]] = [[], [], []];
  const server = createServer(({ url = '' }, response) => {
    if (url !== '/report.html') arrived.push(url);
    response.writeHead(200, { 'content-type': 'text/html' }).end(url === '/report.html' ? html : '');
  });
  const origin = () => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    browser = await launchChromium();
    // A zone other than UTC, which the page must not use.
    context = await browser.newContext({ viewport: { width: 1400, height: 900 }, timezoneId: 'Asia/Kathmandu' });
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    context.setDefaultTimeout(20_000);
    context.on('console', (message) => complaints.push(message.text()));
    context.on('weberror', (error) => complaints.push(error.error().message));
    context.on(
      'request',
      (request) => request.url().replace(/#.*/, '') !== `${origin()}/report.html` && attempts.push(request.url()),
    );
    await context.newPage();
  });
  afterEach(() => expect([complaints, attempts, arrived].flatMap((each) => each.splice(0))).toEqual([]));
  afterAll(async () => {
    server.close();
    await browser.close();
  });

  return {
    origin,
    complaints,
    attempts,
    async open(text, { width = 1400, theme = 'light' } = {}) {
      html = text;
      const page = context.pages()[0]!;
      await page.setViewportSize({ width, height: width < 900 ? 844 : 900 });
      await page.emulateMedia({ colorScheme: theme });
      await page.goto(`${origin()}/report.html`);
      return page;
    },
  };
}

/** Waits until the page has drawn what follows from the last input. */
export const drawn = (page: Page): Promise<unknown> =>
  page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');

export async function textsOf(page: Page, selector: string): Promise<string[]> {
  await drawn(page);
  return page.locator(selector).allTextContents();
}

/** The rows that match, as a screen reader names them. */
export async function rowsOf(page: Page, selector = ''): Promise<string[]> {
  await drawn(page);
  return page.evaluate(`[...document.querySelectorAll('[role=treeitem]${selector}')].map((row) => row.ariaLabel)`);
}
