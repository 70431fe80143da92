import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { succeeded, type TestCluster } from './cluster-handle.ts';
import { ensureImage } from './docker.ts';
import { projectRoot, testImages } from './environment.ts';

export const causeFixtures = join(projectRoot, '__tests__/fixtures/causes');

export const caseSets = readdirSync(causeFixtures).filter((name) => /^(known|missed|reported-\d)$/.test(name));

/** What a right answer says. Without `names`, the case is healthy. */
export interface Truth {
  id: string;
  /** Absent for a whole job. */
  namespace?: string;
  names?: string;
  reason?: string;
  /** Why kindguard is known to give another answer. */
  missed?: string;
}

/** An install in a namespace of its own. Its README explains the header. */
export interface Case extends Truth {
  manifests: string;
  folder: string;
  first?: string;
  then?: string;
}

export const readCases = (set: string): Case[] =>
  readdirSync(join(causeFixtures, set))
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => {
      const manifests = readFileSync(join(causeFixtures, set, name), 'utf8')
        .replaceAll('lab/busybox:1', testImages.busybox)
        .replaceAll('lab/nodejs:24', testImages.nodejs);
      const header = [...manifests.matchAll(/^# (\w+): (.*)$/gm)].map(([, key = '', value]) => [key, value] as const);
      const [id, namespace, folder] = [name.replace('.yaml', ''), name.split('-')[0], join(causeFixtures, set)];
      return { id, namespace, folder, manifests, ...Object.fromEntries(header) };
    });

interface Told {
  subject: string;
  message: string;
  active: boolean;
}

export const isNamed = ({ missed }: Truth): boolean => missed === undefined;

/** Undefined for a right answer, and else what was said. */
export function wrongAnswer({ names, reason = '' }: Truth, causes: Told[]): string | undefined {
  const cause = names === undefined ? causes.find(({ active }) => active) : causes[0];
  const said = cause ? `${cause.subject}: ${cause.message}`.replaceAll('\n', ' ').slice(0, 400) : 'nothing';
  const isRight =
    names === undefined ? !cause : cause && [names, reason].every((each) => new RegExp(each, 'i').test(said));
  return isRight ? undefined : said;
}

export interface Explained {
  causes: (Told & {
    reason: string;
    victims: string[];
    blamed: boolean;
    remedy?: string;
    file?: string;
    line?: number;
  })[];
  unread: string[];
}

export const explained = async ({ kindguard }: TestCluster, ...flags: string[]): Promise<Explained> =>
  JSON.parse(succeeded(await kindguard(['explain', ...flags])).stdout) as Explained;

export async function loadImages({ kindguard }: TestCluster, ...images: string[]): Promise<void> {
  await Promise.all(images.map(ensureImage));
  succeeded(await kindguard(['load', ...images]));
}

export async function applyCases(cluster: TestCluster, cases: Case[]): Promise<void> {
  for (const { first, folder } of cases) await shell(cluster, folder, first);
  // A CRD's objects, and a namespace's pods, only go in the second time. What is still refused then belongs to a case.
  const apply = () =>
    cluster
      .kubectl(['apply', '--filename=-'], cases.map(({ manifests }) => manifests).join('\n---\n'))
      .catch(() => undefined);
  await apply();
  await sleep(3000);
  await apply();
}

/** The cases are written to these times. */
export async function playCases(cluster: TestCluster, cases: Case[]): Promise<void> {
  await applyCases(cluster, cases);
  await sleep(60_000);
  await Promise.all(cases.map(({ then, folder }) => shell(cluster, folder, then)));
  await sleep(80_000);
}

async function shell({ sandbox, target }: TestCluster, folder: string, command?: string): Promise<void> {
  if (!command) return;
  const { kubectl, kubeconfig } = target();
  const script = `kindguard() { "$NODE" "$CLI" "$@"; }\n${command}`;
  const env = {
    CASES: folder,
    NODE: process.execPath,
    CLI: join(projectRoot, 'dist/cli.mjs'),
    KUBECONFIG: kubeconfig,
    PATH: `${dirname(kubectl)}:${process.env.PATH}`,
  };
  await execa('bash', ['-c', script], { env: { ...sandbox.env, ...env }, extendEnv: false, reject: false });
}
