import { execFileSync } from 'node:child_process';
import type { Environment } from '../../src/base/world.ts';
import { Censor } from '../../src/recording/censor.ts';
import { sourceOfKind, type SourceEntry } from '../../src/recording/entry.ts';
import type { Request, RequestsOfOne } from '../../src/recording/sources/audit-event.ts';
import type { LogPiece } from '../../src/recording/sources/logs/runs.ts';
import type { Session } from '../../src/session/session.ts';

const plainGit = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

export const git = (folder: string, ...args: string[]): string =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
    cwd: folder,
    env: plainGit,
    encoding: 'utf8',
  }).trim();

/** Makes the folder a repository if it is none, and gives the id of a commit of all that is in it. */
export function commitAll(folder: string): string {
  git(folder, 'init', '--quiet');
  git(folder, 'add', '.');
  git(folder, 'commit', '--quiet', '--message=all');
  return git(folder, 'rev-parse', 'HEAD');
}

export function seenObject(resource: string, kind: string, name: string, fields: object = {}): SourceEntry {
  const uid = `${kind}-${name}`;
  const { metadata, ...rest } = fields as { metadata?: object };
  const data = { kind, metadata: { name, namespace: 'shop', uid, ...metadata }, ...rest };
  return { at: 1, source: sourceOfKind(resource), type: 'seen', key: uid, data };
}

export const seenSecret = (name: string, values: Record<string, string>): SourceEntry =>
  seenObject('secrets', 'Secret', name, {
    data: Object.fromEntries(Object.entries(values).map(([key, text]) => [key, Buffer.from(text).toString('base64')])),
  });

export function logged(lines: string[], at = 1, uid = 'Pod-web'): SourceEntry<LogPiece> {
  const data = { uid, container: 'main', run: 0, lines, times: lines.map(() => at) };
  return { at, source: 'logs', type: 'added', key: `${uid}/main/0`, data };
}

export function requested(request: Partial<Request>, at = 1): SourceEntry<RequestsOfOne> {
  const requests = [{ at, verb: 'patch', group: '', resource: 'configmaps', code: 200, ...request }];
  return {
    at,
    source: 'requests',
    type: 'added',
    key: 'admin',
    data: { by: { user: 'admin', program: 'kubectl' }, requests },
  };
}

/** The recorder's censor for a job in that workspace. */
export function censoring(workspace: string, { env, ...session }: Partial<Session> & { env?: Environment } = {}) {
  const censor = new Censor({ ...plainGit, ...env }, { workspace, ...session } as Session);
  /** One batch, as it would be written. */
  const pass = (...entries: SourceEntry[]) =>
    censor.learn(entries).flatMap((entry) => (entry ? censor.shown(entry) : []));
  const dataOf = (entry: SourceEntry) => (pass(entry)[0] as { data?: unknown } | undefined)?.data;
  let pods = 0;
  return {
    pass,
    dataOf,
    readCommit: () => censor.readCommit(),
    onlyPublic: (text: string) => censor.onlyPublic(text),
    /** As an argument of a new pod. */
    argument: (text: string): string | undefined => {
      const pod = seenObject('pods', 'Pod', `pod-${++pods}`, {
        spec: { containers: [{ name: 'main', args: [text] }] },
      });
      return (dataOf(pod) as { spec: { containers: { args: string[] }[] } }).spec.containers[0]?.args[0];
    },
    line: (text: string) => (dataOf(logged([text])) as LogPiece).lines[0],
  };
}
