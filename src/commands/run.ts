import { isOnRunner } from '../github/runner.ts';
import { folderOf, sessionNames } from '../session/session.ts';
import { runCommand } from '../suites/run/run-command.ts';

/** It has no frame: the output and the exit status are the command's own. */
export function run(words: string[], { clusterName }: { clusterName?: string }): Promise<never> {
  const { env } = process;
  // On a runner every cluster is the job's, and the variable names only the last one.
  const chosen = clusterName || (isOnRunner(env) ? undefined : env.KIND_CLUSTER_NAME);
  const names = sessionNames(env).filter((name) => !chosen || name === chosen);
  return runCommand(
    words,
    names.map((name) => folderOf(env, name)),
  );
}
