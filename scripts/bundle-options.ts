import type { BuildOptions } from 'esbuild';

export const bundleOptions: BuildOptions = {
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
};

/** The script and the style that every report holds. */
export const reportPageOptions: BuildOptions = {
  entryPoints: ['main.tsx', 'style/page.css'].map((file) => ({
    in: `src/report/html/browser/${file}`,
    out: 'report-page',
  })),
  outdir: 'dist',
  platform: 'browser',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  format: 'iife',
  bundle: true,
  minify: true,
  lineLimit: 500,
  legalComments: 'none',
};
