import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

/** The licence and notice files of every library that has code in the bundle. */
export function licenseNotices(opening: string, ...bundles: Metafile[]): string {
  const folders = bundles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = new Set([...new Set(folders)].map(noticeOf).sort());
  return `${[`${opening} these libraries.`, ...notices].join(`\n\n${'-'.repeat(80)}\n`)}\n`;
}

function noticeOf(folder: string): string {
  const read = (file: string) => readFileSync(join(folder, file), 'utf8').replaceAll('\r\n', '\n').trim();
  const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string | undefined>;
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|(copyright|thirdparty)?notice)/i.test(file))
    .sort()
    .map(read);
  return [`${name} ${version} (${license ?? 'its package declares no licence'})`, ...texts].join('\n\n');
}
