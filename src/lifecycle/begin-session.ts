import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { FindingsError } from '../base/errors.ts';
import { failsStep } from '../base/finding.ts';
import type { World } from '../base/world.ts';
import { clusterContainers } from '../docker/containers.ts';
import { baselineKeyOf } from '../github/cache.ts';
import type { Plan } from '../inputs/plan.ts';
import { isRunning } from '../session/processes.ts';
import { createSession, folderOf, newSessionId, type Session } from '../session/session.ts';
import { tearDown } from './down.ts';
import { openOrSalvage } from './lost-session.ts';

/**
 * A new session, unless this job or user has one of that name already. That one is continued under `reuse`, and ended
 * under `replace` or when its cluster has gone.
 */
export async function beginSession(
  world: World,
  plan: Plan,
  runnerPid?: number,
): Promise<{ session: Session; isNew: boolean }> {
  const { name, settings } = plan;
  const earlier = existsSync(folderOf(world.env, name)) ? (await openOrSalvage(world, name)).session : undefined;
  if (earlier) {
    if (earlier.starter && isRunning(earlier.starter))
      throw new Error(`"${name}" is being started by another process. Choose another name.`);
    const isStanding = (await clusterContainers(world, name)).length > 0;
    if (isStanding && earlier.state === 'ready' && settings.existing === 'reuse')
      return { session: earlier, isNew: false };
    if (isStanding && earlier.state !== 'preparing' && settings.existing !== 'replace') {
      throw new Error(
        `a cluster named "${name}" is up already. Run "kindguard down" first, choose another name, or set existing to reuse or replace.`,
      );
    }
    const failures = (await tearDown(world, earlier)).filter(failsStep);
    if (failures.length > 0) throw new FindingsError(...failures);
  }
  const id = newSessionId();
  const { RUNNER_TEMP: jobFolder } = world.env;
  const endNotice = runnerPid && jobFolder ? join(jobFolder, `kindguard-ended-${id}`) : undefined;
  const hasBaseline = runnerPid && settings.baseline && settings.diagnostics !== 'never' && settings.guards !== 'off';
  const session = createSession(
    world.env,
    {
      clusterName: name,
      context: `kind-${name}`,
      ownership: 'none',
      runnerPid,
      endNotice,
      guards: settings.guards,
      helmreleases: settings.helmreleases,
      diagnostics: settings.diagnostics,
      reveal: settings.reveal,
      baselineKey: hasBaseline ? baselineKeyOf(world.env, settings.job_matrix, name) : undefined,
      testReports: settings.test_reports,
      ignoreFailedClean: settings.ignore_failed_clean,
    },
    id,
  );
  return { session, isNew: true };
}
