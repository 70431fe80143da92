// Bundles the entries into dist/. With --check, fails if the committed dist/ differs instead.
import { readdirSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';
import { isCheck, writeGenerated } from './generated-files.ts';

const { outputFiles } = await build({
  entryPoints: ['src/main.ts', 'src/post.ts', 'src/cli.ts', 'src/recorder.ts', 'src/uploader.ts'],
  outdir: 'dist',
  outExtension: { '.js': '.mjs' },
  platform: 'node',
  target: 'node24',
  format: 'esm',
  bundle: true,
  // Splitting keeps what is imported lazily out of every start.
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  legalComments: 'none',
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: { js: "import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);" },
  // write-file-atomic makes its temporary names from it.
  define: { __filename: 'import.meta.filename' },
  write: false,
});

const files = new Map(outputFiles.map(({ path, text }) => [relative('.', path), text]));
writeGenerated(files, 'npm run bundle');

for (const stray of readdirSync('dist').filter((name) => !files.has(`dist/${name}`))) {
  if (isCheck) {
    console.error(`dist/${stray} is left over: run "npm run bundle"`);
    process.exitCode = 1;
  } else {
    rmSync(`dist/${stray}`);
  }
}
