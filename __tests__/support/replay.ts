import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { execa, type Options } from 'execa';
import type { Resource } from '../../src/kube/discovery.ts';
import { journalVersion, type Entry, type SourceEntry } from '../../src/recording/entry.ts';
import { journalPath } from '../../src/recording/journal.ts';
import { discoveryName } from '../../src/recording/recording.ts';
import { start } from './cause-recordings.ts';
import { projectRoot } from './environment.ts';
import type { Sandbox } from './sandbox.ts';

/** Discovery's entries for types such as `Pod` or `Deployment.apps`, and that their objects could be read. */
export const served = (...types: string[]): SourceEntry[] =>
  types.flatMap((type): SourceEntry[] => {
    const [kind = '', ...rest] = type.split('.');
    const [group, singular] = [rest.join('.'), kind.toLowerCase()];
    const data: Resource = {
      ...{ group, version: 'v1', apiVersion: group ? `${group}/v1` : 'v1', kind, singular, plural: `${singular}s` },
      ...{ shortNames: [], verbs: ['watch'], namespaced: !/^(Node|Namespace|CustomResourceDefinition)$/.test(kind) },
    };
    const key = [data.plural, ...rest].join('.');
    return [
      { at: start, source: discoveryName, type: 'seen', key, data },
      { at: start, source: `objects/${key}`, type: 'readable' },
    ];
  });

/** Makes a folder of diagnostics that has only a journal. */
export function diagnosticsOf(sandbox: Sandbox, name: string, entries: SourceEntry[]): string {
  const line = (entry: Entry) => `${JSON.stringify(entry)}\n`;
  const lines = line({ at: start, type: 'started', version: journalVersion }) + entries.map(line).join('');
  const end = line({ at: start, type: 'caught-up', requests: [], checksum: crc32(lines) });
  return dirname(sandbox.write(journalPath(name), lines + end));
}

/** The bundled command, with no Docker or any other program on its path. */
export const replay = ({ env, folder }: Sandbox, args: string[], more: Options['env'] = {}) =>
  execa(process.execPath, [join(projectRoot, 'dist/cli.mjs'), 'replay', ...args], {
    cwd: folder,
    env: { ...env, PATH: '/nowhere', ...more },
    extendEnv: false,
    reject: false,
  });

/** Runs the work while the replay is served, with the variables that its command gets. */
export async function whileReplayed<T>(
  sandbox: Sandbox,
  args: string[],
  work: (env: { KUBECONFIG: string; KUBECACHEDIR: string }) => Promise<T>,
): Promise<T> {
  const running = replay(sandbox, [...args, '--', '/bin/sh', '-c', 'echo "$KUBECONFIG:$KUBECACHEDIR"; read -r _']);
  const failed = running.then(({ stderr }) => Promise.reject(new Error(stderr)));
  const [line] = (await Promise.race([once(running.stdout, 'data'), failed])) as [Buffer];
  const [KUBECONFIG = '', KUBECACHEDIR = ''] = line.toString().trim().split(':');
  try {
    return await work({ KUBECONFIG, KUBECACHEDIR });
  } finally {
    running.stdin.end();
    await running;
  }
}

/**
 * The words of kubectl's output, without what may differ in a replay: ages, layout, versions that changed nothing, and the
 * parts of a millisecond. Given the replay's output too, a word that differs only in what is hidden becomes the replay's.
 */
export function comparable(output: string, replayed = ''): string[] {
  const words = output
    .replaceAll(/(?<=^|[ (])\d+[smh](?:\d+[sm])?(?=$|[ )])/gm, 'AGE')
    .replaceAll(/(?<=resourceVersion: )"\d+"|(?<=Resource Version: +)\d+|(?<=:\d\d\.\d{3})\d{6}(?=Z)|['"]/g, '')
    .replaceAll(/\[hidden \d+\]/g, 'HIDDEN')
    .replaceAll(/(?<!\S)-{3,}(?!\S)/g, '')
    .split(/\s+/);
  const theirs = replayed ? comparable(replayed) : [];
  return words.map((word, index) => {
    const other = theirs[index] ?? '';
    return new RegExp(`^${other.replaceAll(/\W/g, '\\$&').replaceAll('HIDDEN', '.+')}$`).test(word) ? other : word;
  });
}
