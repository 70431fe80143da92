import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { pageOf } from '../../../src/base/manual.ts';
import { projectRoot } from '../../support/environment.ts';
import { anchorsOf, pages, projectFiles, proseOf, readProjectFile } from '../../support/manual.ts';

const linksOf = (page: string) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

test.each(pages)('the links of %s resolve', (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) => !existsSync(join(projectRoot, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const linked = linksOf('README.md').map(({ target }) => target);
  expect(projectFiles('docs/*.md').filter((page) => !linked.includes(page))).toEqual([]);
});

test('each section that an error message names is on the troubleshooting page', () => {
  const named = projectFiles('src/**/*.ts').flatMap((file) =>
    [...readProjectFile(file).matchAll(/seeManual\('?([^')]*)/g)].map(([, anchor = '']) => anchor),
  );
  expect(named).toContain('docker');
  expect(named.filter((anchor) => !anchorsOf('docs/troubleshooting.md').includes(anchor))).toEqual([]);
});

test.each([
  ['/home/runner/work/_actions/team/kindguard/v1', undefined, 'https://github.com/team/kindguard/blob/v1'],
  ['/work/_actions/team/fork/fix/one', 'https://git.example.com', 'https://git.example.com/team/fork/blob/fix/one'],
  ['/usr/lib/node_modules/kindguard', undefined, '/usr/lib/node_modules/kindguard'],
])('an error message of the copy in %s leads to its own page', (folder, server, root) => {
  expect(pageOf(folder, server)).toBe(`${root}/docs/troubleshooting.md`);
});
