import { hash } from 'node:crypto';
import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { InputError, messageOf } from '../base/errors.ts';
import { writePrivate } from '../base/files.ts';
import { mebibyte, readUserFile } from '../base/user-file.ts';
import type { Environment, World } from '../base/world.ts';
import { parseYaml } from '../base/yaml-source.ts';
import { sessionKubeconfig, stateFolder, updateSession, type Session } from '../session/session.ts';
import { editKubeconfig, sections } from './kubeconfig-edit.ts';
import { withKubeconfigLock } from './kubeconfig-lock.ts';

export const kubeconfigSizeLimit = 16 * mebibyte;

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
export async function addContext(world: World, session: Session, file: string): Promise<void> {
  const ours = readFileSync(sessionKubeconfig(session), 'utf8');
  const authority = authorityOf(kubeconfigSchema.parse(parse(ours)), session);
  mkdirSync(dirname(file), { recursive: true });
  const isFirst = !session.exported;
  const note = ({ contexts, 'current-context': current }: Kubeconfig) => {
    const added = session.ownership === 'made' || !contexts.some(({ name }) => name === session.context);
    updateSession(session, { exported: { kubeconfig: file, added, previousContext: current ?? undefined, authority } });
  };
  // First before the lock is taken, which would otherwise stay if this process were killed.
  if (isFirst) note(readKubeconfig(file));
  await withKubeconfigLock(world, file, () => {
    if (isFirst) note(readKubeconfig(file));
    const change = { remove: session.context, addFrom: ours, currentContext: session.context };
    writePrivate(file, editKubeconfig(textOf(file), file, change));
  });
}

export async function removeContext(world: World, session: Session): Promise<void> {
  if (!session.exported || !existsSync(dirname(session.exported.kubeconfig))) return;
  const { kubeconfig: file, added, previousContext, authority } = session.exported;
  await withKubeconfigLock(world, file, () => {
    if (!existsSync(file)) return;
    const isOurs = file === defaultKubeconfig(world.env);
    // Nobody would mend it, and it would fail every later `down` and `up`.
    if (isOurs && !isReadable(file)) {
      rmSync(file);
      return;
    }
    const config = readKubeconfig(file);
    const found = authorityOf(config, session);
    if (authority && found && found !== authority) return;
    const left = config.contexts.filter(({ name }) => !added || name !== session.context);
    const isCurrent = config['current-context'] === session.context;
    const hasEntries =
      added && sections.some((section) => config[section].some(({ name }) => name === session.context));
    if (isOurs && left.length === 0) rmSync(file);
    else if (hasEntries || isCurrent) {
      const currentContext = isCurrent ? (left.find(({ name }) => name === previousContext)?.name ?? '') : undefined;
      writePrivate(
        file,
        editKubeconfig(textOf(file), file, { remove: added ? session.context : undefined, currentContext }),
      );
    }
  });
}

function isReadable(file: string): boolean {
  try {
    return Boolean(readKubeconfig(file));
  } catch {
    return false;
  }
}

// kind gives the cluster, the user and the context one name.
function authorityOf({ clusters }: Kubeconfig, { context }: Session): string | undefined {
  const cluster = clusters.find(({ name }) => name === context)?.cluster as Record<string, unknown> | undefined;
  const certificate = cluster?.['certificate-authority-data'];
  return typeof certificate === 'string' ? hash('sha256', certificate) : undefined;
}

const textOf = (file: string): string =>
  existsSync(file) ? readUserFile(file, 'kubeconfig', kubeconfigSizeLimit) : '';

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
  const [source] = parseYaml(textOf(file), { subject: 'kubeconfig', file });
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
