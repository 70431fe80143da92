import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivate } from '../base/files.ts';
import { DeadlineError, NotYet, poll } from '../base/poll.ts';
import { run } from '../base/process.ts';
import { lastLines } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { backgroundLog, startBackground } from '../session/background.ts';
import type { Session } from '../session/session.ts';

/** The name of `kind create` among the session's background processes. */
export const creationProcess = 'kind-create';

// Long enough for kind to pull an image itself, and for kubeadm to give up with a reason of its own.
export const creationTime = 15 * 60_000;

export interface Creation {
  /** Resolves once the nodes' containers run, which is before kubeadm starts. */
  nodesRun: (world: World) => Promise<void>;
  /** Resolves once the nodes run and kind has configured them, which is long before it ends. */
  nodesBooted: (world: World) => Promise<void>;
  finished: (world: World) => Promise<void>;
}

export class CreationError extends Error {
  readonly output: string;

  constructor(reason: string, output: string) {
    super(`kind could not create the cluster: ${reason}`);
    this.output = output;
  }
}

/** Starts `kind create` apart from this process, so that a later one can find and stop it if this one is killed. */
export async function startCreation(
  world: World,
  session: Session,
  config: string,
  verbosity: number,
): Promise<Creation> {
  const configFile = join(session.folder, 'kind.yaml');
  writePrivate(configFile, config);
  const child = await startBackground(withDocker(world), session.folder, creationProcess, [
    kindOf(session),
    'create',
    'cluster',
    `--name=${session.clusterName}`,
    `--config=${configFile}`,
    `--kubeconfig=${join(session.folder, 'kind.kubeconfig')}`,
    `--verbosity=${verbosity}`,
    // Otherwise kind deletes every container of that name after a failure, with the logs, and whoever made it.
    '--retain',
  ]);
  const exited = once(child, 'exit');
  const output = () => readFileSync(backgroundLog(session.folder, creationProcess), 'utf8');

  const until = ({ signal }: World, holds: (output: string) => boolean) =>
    poll(
      {
        within: creationTime,
        every: 100,
        signal,
        changed: () => exited,
        isFatal: (error) => error instanceof CreationError,
      },
      () => {
        const end = child.exitCode ?? child.signalCode;
        const text = output();
        if (end) throw new CreationError(/^ERROR: (.*)/m.exec(text)?.[1] ?? `it ended with ${end}`, text);
        if (!holds(text) && end !== 0) throw new NotYet(`kind is still at: ${lastLines(text.trim(), 1)}`);
        return Promise.resolve();
      },
    ).catch((error: unknown) => {
      throw error instanceof DeadlineError ? new CreationError(error.message, output()) : error;
    });

  return {
    nodesRun: (world) => until(world, (text) => /Writing configuration|Starting control-plane/.test(text)),
    // Should kind reword this line, its end serves instead, and only the overlap is lost.
    nodesBooted: (world) => until(world, (text) => text.includes('Starting control-plane')),
    async finished(world) {
      let logged = 0;
      await until(world, (text) => {
        const lines = text.split('\n').slice(logged, -1);
        logged += lines.length;
        for (const line of lines) if (verbosity > 0 || /^ [•✗]/.test(line)) world.log.info(withoutJoinSecrets(line));
        return false;
      });
    },
  };
}

/** kubeadm prints the bootstrap token and, when verbose, whole kubeconfigs. */
export const withoutJoinSecrets = (text: string): string =>
  text.replaceAll(/\b[a-z\d]{6}\.[a-z\d]{16}\b/g, '[token]').replaceAll(/LS0tLS1CRUdJT[\w+/=]+/g, '[PEM]');

export const kind = (world: World, session: Session, args: string[], within?: number): Promise<string> =>
  run(withDocker(world), kindOf(session), [...args, `--name=${session.clusterName}`], { within });

function kindOf({ tools, clusterName }: Session): string {
  if (!tools) throw new Error(`kind is not installed for "${clusterName}"`);
  return tools.kind;
}

// Everything else here finds the nodes through Docker.
export const withDocker = (world: World): World => ({
  ...world,
  env: { ...world.env, KIND_EXPERIMENTAL_PROVIDER: 'docker' },
});
