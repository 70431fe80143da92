import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import * as z from 'zod';
import { InputError, messageOf } from '../base/errors.ts';
import { withLock, writePrivate } from '../base/files.ts';
import { mebibyte, readUserFile } from '../base/user-file.ts';
import type { Environment } from '../base/world.ts';
import { parseYaml } from '../base/yaml-source.ts';
import { sessionKubeconfig, stateFolder, updateSession, type Session } from '../session/session.ts';

export const kubeconfigSizeLimit = 16 * mebibyte;

const sections = ['clusters', 'users', 'contexts'] as const;

const entries = z
  .array(z.looseObject({ name: z.string() }))
  .nullish()
  .transform((list) => list ?? []);
const kubeconfigSchema = z.looseObject({
  clusters: entries,
  users: entries,
  contexts: entries,
  'current-context': z.string().nullish(),
});
type Kubeconfig = z.output<typeof kubeconfigSchema>;

/** One a job, so that two uses of the action leave both contexts in the exported KUBECONFIG. */
export const defaultKubeconfig = (env: Environment): string => join(stateFolder(env), 'kubeconfig');

/** Adds the cluster's context to the kubeconfig that users get, and makes it the current one. */
export async function addContext(session: Session, file: string): Promise<void> {
  const ours = kubeconfigSchema.parse(parse(readFileSync(sessionKubeconfig(session), 'utf8')));
  mkdirSync(dirname(file), { recursive: true });
  // Recorded before the lock is taken, which would otherwise stay if this process were killed.
  if (!session.exported) {
    const { contexts, 'current-context': current } = readKubeconfig(file);
    const added = session.ownership === 'made' || !contexts.some(({ name }) => name === session.context);
    updateSession(session, { exported: { kubeconfig: file, added, previousContext: current ?? undefined } });
  }
  await withLock(file, () => {
    const config = readKubeconfig(file);
    for (const section of sections) config[section] = [...others(config[section], session), ...ours[section]];
    writePrivate(file, stringify({ ...config, 'current-context': session.context }));
  });
}

export async function removeContext(env: Environment, session: Session): Promise<void> {
  if (!session.exported || !existsSync(dirname(session.exported.kubeconfig))) return;
  const { kubeconfig: file, added, previousContext } = session.exported;
  await withLock(file, () => {
    if (!existsSync(file)) return;
    const config = readKubeconfig(file);
    if (added) for (const section of sections) config[section] = others(config[section], session);
    if (config['current-context'] === session.context) {
      config['current-context'] = config.contexts.find(({ name }) => name === previousContext)?.name ?? '';
    }
    if (file === defaultKubeconfig(env) && config.contexts.length === 0) rmSync(file);
    else writePrivate(file, stringify(config));
  });
}

/** A missing file is an empty one. Throws an InputError for a file that is no kubeconfig. */
export function readKubeconfig(file: string): Kubeconfig {
  // It is written by renaming another file over it, which would replace a device such as /dev/null.
  if (existsSync(file) && statSync(file).isCharacterDevice())
    throw new InputError({
      subject: 'kubeconfig',
      message: `${file} is a device. Name a file, or leave kubeconfig out.`,
    });
  const blocked = whyUnwritable(dirname(file));
  if (blocked)
    throw new InputError({
      subject: 'kubeconfig',
      message: `${file} cannot be written: ${blocked}. Name another file.`,
    });
  const text = existsSync(file) ? readUserFile(file, 'kubeconfig', kubeconfigSizeLimit) : '';
  const [source] = parseYaml(text, { subject: 'kubeconfig', file });
  const parsed = kubeconfigSchema.safeParse(source?.value ?? { apiVersion: 'v1', kind: 'Config' });
  if (parsed.success) return parsed.data;
  const place = source?.locate(parsed.error.issues[0]?.path ?? []);
  throw new InputError({ subject: 'kubeconfig', message: 'this is not a kubeconfig. Name another file.', ...place });
}

function whyUnwritable(folder: string): string | undefined {
  if (!existsSync(folder)) return whyUnwritable(dirname(folder));
  try {
    // The dot makes this fail for a file too.
    accessSync(`${folder}/.`, constants.W_OK);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

// kind gives the cluster, the user and the context one name.
const others = <Entry extends { name: string }>(list: Entry[], session: Session): Entry[] =>
  list.filter(({ name }) => name !== session.context);
