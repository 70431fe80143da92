import { readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename } from 'node:path';
import { build, type BuildOptions, type Metafile, type Plugin } from 'esbuild';
import { licenseNotices } from './license-notices.ts';

// All of src/ goes into one file, so that a change to it changes that file alone. In there esbuild runs a module only when
// it is first imported. Node still parses the whole file at each start, so the large libraries have files of their own.
const program = 'kindguard.mjs';

/** By the name that is imported. They are loaded as CommonJS, so an ES module's default export is not to be had. */
const largeLibraries = new Map([
  ['@kubernetes/client-node/dist/config.js', 'kubernetes-client.cjs'],
  ['@marcbachmann/cel-js', 'cel.cjs'],
  ['@peculiar/x509', 'x509.cjs'],
  ['execa', 'execa.cjs'],
  ['re2js', 're2.cjs'],
  ['undici', 'undici.cjs'],
  ['yaml', 'yaml.cjs'],
]);

/** Little of them is ours, and nothing else uses their libraries. */
const standAlone = ['uploader.ts', 'cache-client.ts'];

const common = { bundle: true, lineLimit: 500, legalComments: 'none', outdir: 'dist' } satisfies BuildOptions;

const forNode = {
  ...common,
  platform: 'node',
  // The usage, and the error that asks for a newer Node, must parse on an older one.
  target: 'node18',
  minifyWhitespace: true,
  minifySyntax: true,
} satisfies BuildOptions;

const asModule = {
  ...forNode,
  format: 'esm',
  outExtension: { '.js': '.mjs' },
  banner: { js: "import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);" },
  // write-file-atomic makes its temporary names from it.
  define: { __filename: 'import.meta.filename' },
} satisfies BuildOptions;

/** The script and the style that every report holds. */
const reportPage: BuildOptions = {
  ...common,
  entryPoints: ['main.tsx', 'style/page.css'].map((file) => ({
    in: `src/report/html/browser/${file}`,
    out: 'report-page',
  })),
  platform: 'browser',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  format: 'iife',
  minify: true,
};

/** An `import` of what is outside the bundle would move to its top, and load at every start. A `require` stays in place. */
const requireOutside: Plugin = {
  name: 'require-outside',
  setup(plugin) {
    plugin.onResolve({ filter: /^[^.]/ }, ({ path, kind }) => {
      const file = largeLibraries.get(path);
      if (kind === 'entry-point' || !(file || isBuiltin(path))) return undefined;
      const outside = file ? `./${file}` : path;
      return kind === 'require-call' ? { path: outside, external: true } : { path, namespace: 'outside' };
    });
    plugin.onLoad({ filter: /./, namespace: 'outside' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/** The command has only `run` in its own file, and loads the program for all else. */
const cli = 'cli.ts';

const lazyProgram =
  "export const runProgram = async (argv) => (await import('./commands/program.ts')).runProgram(argv);";

const programOutside: Plugin = {
  name: 'program-outside',
  setup: (plugin) =>
    plugin.onResolve({ filter: /commands\/program\.ts$/ }, () => ({ path: `./${program}`, external: true })),
};

/** The text of each file of dist/, by its name. The plugins apply to the build of src/. */
export async function bundle(...plugins: Plugin[]): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  async function add(options: BuildOptions): Promise<Metafile> {
    const { outputFiles, metafile } = await build({ ...options, metafile: true, write: false });
    for (const { path, text } of outputFiles) files.set(basename(path), text);
    return metafile;
  }

  const entries = readdirSync('src').filter((name) => name.endsWith('.ts') && ![cli, ...standAlone].includes(name));
  for (const entry of entries) {
    const starter = `import { entries } from './${program}';\nawait entries['${entry}']();\n`;
    files.set(entry.replace(/ts$/, 'mjs'), starter);
  }
  const table = entries.map((entry) => `'${entry}': () => import('./${entry}')`).join();

  const [page, ...programs] = await Promise.all([
    add(reportPage),
    add({
      ...asModule,
      stdin: { contents: `export const entries = {${table}}; ${lazyProgram}`, resolveDir: 'src' },
      outdir: undefined,
      outfile: `dist/${program}`,
      plugins: [...plugins, requireOutside],
    }),
    add({ ...asModule, entryPoints: [`src/${cli}`], plugins: [...plugins, programOutside, requireOutside] }),
    // Azure's client imports Arrow only to list blobs, which an upload never does.
    add({
      ...asModule,
      entryPoints: standAlone.map((name) => `src/${name}`),
      external: ['apache-arrow'],
      plugins: [requireOutside],
    }),
    add({
      ...forNode,
      entryPoints: [...largeLibraries].map(([name, file]) => ({ in: name, out: basename(file, '.cjs') })),
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
      plugins: [requireOutside],
    }),
  ]);

  files.set('licenses.txt', licenseNotices('The files in this folder include', ...programs, page));
  // A report is passed on by itself, so it has the notices of its own libraries.
  const script = 'report-page.js';
  files.set(script, `${files.get(script) ?? ''}/*\n${licenseNotices('This script includes', page)}*/\n`);
  return files;
}
