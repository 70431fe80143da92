// What the generated parts of the manual share.
import { mebibyte } from '../src/base/user-file.ts';
import { yamlLimits } from '../src/base/yaml-source.ts';

export const table = (head: string[], rows: string[][]): string =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

export const inMebibytes = (bytes: number): string => `${bytes / mebibyte} MiB`;

export const counted = (count: number): string => count.toLocaleString('en');

export const yamlLimitRows = [
  ['the YAML of one file', `${counted(yamlLimits.tokens)} tokens, which is about 100,000 lines`],
  ['nesting', `${yamlLimits.depth} levels`],
  [
    'YAML aliases',
    `${counted(yamlLimits.aliases)} expansions, which add at most ${counted(yamlLimits.aliasedValues)} values`,
  ],
];
