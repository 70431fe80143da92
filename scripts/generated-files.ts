import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { format, resolveConfig } from 'prettier';

export const isCheck = process.argv.includes('--check');

/** Writes each file, or with --check names those that differ from what would be written. */
export function writeGenerated(files: Map<string, string>, command: string): void {
  for (const [path, text] of files) {
    if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
    if (isCheck) {
      console.error(`${path} is stale: run "${command}"`);
      process.exitCode = 1;
    } else {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
  }
}

/** The path, and the text as the formatter would leave it. */
export const formatted = async (path: string, text: string): Promise<[string, string]> => [
  path,
  await format(text, { ...(await resolveConfig(path)), filepath: path }),
];

/** A page with each of its `<!-- generated: NAME -->` to `<!-- end -->` filled anew. It must have one for each name. */
export function withSections(path: string, sections: Record<string, string>): Promise<[string, string]> {
  let page = readFileSync(path, 'utf8');
  for (const [name, text] of Object.entries(sections)) {
    const section = new RegExp(`(?<=<!-- generated: ${name} -->).*?(?=<!-- end -->)`, 's');
    if (!section.test(page)) throw new Error(`${path} has no <!-- generated: ${name} -->`);
    page = page.replace(section, () => `\n\n${text}\n\n`);
  }
  return formatted(path, page);
}
