import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { projectRoot } from './environment.ts';

export const projectFiles = (...patterns: string[]): string[] => globSync(patterns, { cwd: projectRoot }).sort();

export const readProjectFile = (path: string): string => readFileSync(join(projectRoot, path), 'utf8');

export const pages = projectFiles('*.md', 'docs/*.md', 'examples/**/*.md', 'scripts/**/*.md');

const fenced = /^```(\w*)\n(.*?)^```/gms;

export const codeBlocks = (page: string): { language: string; text: string }[] =>
  [...readProjectFile(page).matchAll(fenced)].map(([, language = '', text = '']) => ({ language, text }));

/** The page's first block of YAML that has those words. */
export const yamlExample = (page: string, words: string): unknown =>
  parse(codeBlocks(page).find(({ language, text }) => language === 'yaml' && text.includes(words))!.text);

export const proseOf = (page: string): string => readProjectFile(page).replaceAll(fenced, '');

/** As GitHub makes them from the headings. */
export const anchorsOf = (page: string): string[] =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
