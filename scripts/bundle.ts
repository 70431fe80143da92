// Bundles the entries into dist/. With --check, fails if the committed dist/ differs instead.
import { readdirSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';
import { bundleOptions } from './bundle-options.ts';
import { isCheck, writeGenerated } from './generated-files.ts';
import { licenseNotices } from './license-notices.ts';

const { outputFiles, metafile } = await build({ ...bundleOptions, metafile: true, write: false });

const files = new Map(outputFiles.map(({ path, text }) => [relative('.', path), text]));
files.set('dist/licenses.txt', licenseNotices(metafile));
writeGenerated(files, 'npm run bundle');

for (const stray of readdirSync('dist').filter((name) => !files.has(`dist/${name}`))) {
  if (isCheck) {
    console.error(`dist/${stray} is left over: run "npm run bundle"`);
    process.exitCode = 1;
  } else {
    rmSync(`dist/${stray}`);
  }
}
