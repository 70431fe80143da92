// Bundles the entries into dist/. With --check, fails if the committed dist/ differs instead.
import { readdirSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { bundleOptions, reportPageOptions } from './bundle-options.ts';
import { isCheck, writeGenerated } from './generated-files.ts';
import { licenseNotices } from './license-notices.ts';

const built = (options: BuildOptions) => build({ ...options, metafile: true, write: false });
const [programs, page] = await Promise.all([built(bundleOptions), built(reportPageOptions)]);

const files = new Map(
  [...programs.outputFiles, ...page.outputFiles].map(({ path, text }) => [relative('.', path), text]),
);
files.set('dist/licenses.txt', licenseNotices('The files in this folder include', programs.metafile, page.metafile));
// A report is passed on by itself, so it has the notices of its own libraries.
const pageScript = 'dist/report-page.js';
files.set(pageScript, `${files.get(pageScript) ?? ''}/*\n${licenseNotices('This script includes', page.metafile)}*/\n`);
writeGenerated(files, 'npm run bundle');

for (const stray of readdirSync('dist').filter((name) => !files.has(`dist/${name}`))) {
  if (isCheck) {
    console.error(`dist/${stray} is left over: run "npm run bundle"`);
    process.exitCode = 1;
  } else {
    rmSync(`dist/${stray}`);
  }
}
