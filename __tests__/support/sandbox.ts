import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import type { Finding } from '../../src/base/finding.ts';
import type { Environment } from '../../src/base/world.ts';
import { projectRoot, toolCache } from './environment.ts';

export interface CallOptions {
  env?: Environment;
  cwd?: string;
  /** Default: json, so that `findings` is filled. */
  format?: 'text' | 'json' | 'github';
}

export interface Call {
  code: number | undefined;
  stdout: string;
  stderr: string;
  findings: Finding[];
}

/** A working folder and an environment in which the bundled command sees nothing of the user's, or of other tests. */
export interface Sandbox {
  folder: string;
  env: Environment;
  /** Writes a file in the folder, and returns its path. */
  write: (path: string, content: string | Uint8Array, mode?: number) => string;
  kindguard: (args: string[], options?: CallOptions) => Promise<Call>;
  /** For a call that the test signals while it runs. */
  start: (args: string[], options?: CallOptions) => ResultPromise<{ reject: false }>;
  remove: () => void;
}

export function createSandbox(folder = realpathSync(mkdtempSync(join(tmpdir(), 'kindguard-test-')))): Sandbox {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(GITHUB_|RUNNER_|ACTIONS_|KIND|KUBECONFIG)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    KINDGUARD_HOME: join(folder, 'state'),
    XDG_CACHE_HOME: toolCache,
    TMPDIR: join(folder, 'tmp'),
  };
  mkdirSync(env.TMPDIR, { recursive: true });

  const start: Sandbox['start'] = (args, { format = 'json', ...options } = {}) =>
    execa(
      process.execPath,
      [
        join(projectRoot, 'dist/cli.mjs'),
        ...args,
        ...(args.some((arg) => arg.startsWith('--format')) ? [] : [`--format=${format}`]),
      ],
      {
        cwd: options.cwd ?? folder,
        env: { ...env, ...options.env },
        extendEnv: false,
        reject: false,
      },
    );

  return {
    folder,
    env,
    start,
    write(path, content, mode) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { mode });
      return join(folder, path);
    },
    async kindguard(args, options) {
      const { exitCode: code, stdout, stderr } = await start(args, options);
      const { findings = [] } = stdout.startsWith('{') ? (JSON.parse(stdout) as { findings?: Finding[] }) : {};
      return { code, stdout, stderr, findings };
    },
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}
