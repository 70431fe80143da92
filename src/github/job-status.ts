import { shortened } from '../base/text.ts';
import type { Environment } from '../base/world.ts';

export interface JobStatus {
  status: 'success' | 'failure' | 'cancelled';
  /** Why `failure` is only assumed. */
  doubt?: string;
}

/** For the post step. In doubt the job has failed: diagnostics that nobody needs cost less than those that are missing. */
export function jobStatusOf(env: Environment): JobStatus {
  const given = env.INPUT_JOB_STATUS?.trim() ?? '';
  const status = given.toLowerCase();
  if (status === 'failure' || status === 'cancelled') return { status };
  if (status !== 'success') {
    const doubt = `job_status is ${JSON.stringify(shortened(given, 40))}, which is no status. Leave that input out.`;
    return { status: 'failure', doubt };
  }
  // act gives each composite action a job context of its own: getJobContext in pkg/runner/run_context.go.
  if (env.ACT && env.GITHUB_ACTION_PATH)
    return { status: 'failure', doubt: "act tells a composite action's steps only whether one of them has failed." };
  return { status };
}
