// Bundles the entries into dist/. With --check, fails if the committed dist/ differs instead.
import { readdirSync, rmSync } from 'node:fs';
import { bundle } from './bundle-parts.ts';
import { isCheck, writeGenerated } from './generated-files.ts';

const files = new Map([...(await bundle())].map(([name, text]) => [`dist/${name}`, text]));
writeGenerated(files, 'npm run bundle');

for (const stray of readdirSync('dist').filter((name) => !files.has(`dist/${name}`))) {
  if (isCheck) {
    console.error(`dist/${stray} is left over: run "npm run bundle"`);
    process.exitCode = 1;
  } else {
    rmSync(`dist/${stray}`);
  }
}
