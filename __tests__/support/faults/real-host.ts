import { execaSync } from 'execa';
import { shellQuote } from '../../../src/base/text.ts';
import { docker } from '../docker.ts';
import { testInputs } from '../environment.ts';
import { startJob, type Host, type Job } from './job.ts';

const realDocker = execaSync('sh', ['-c', 'command -v docker']).stdout;

/** Every call that no rule stops goes to the real Docker. */
export const realHost: Host = {
  rules: [],
  perform: () => Promise.resolve(`exec ${shellQuote(realDocker)} "$@"`),
  inputs: () => Promise.resolve(testInputs),
  async contents() {
    const lists = await Promise.all([
      docker(['ps', '--all', '--format={{.Names}}']),
      docker(['volume', 'ls', '--quiet']),
      docker(['image', 'ls', '--format={{.Repository}}:{{.Tag}}', '--filter=reference=*/kindguard/staging']),
    ]);
    return lists.flatMap((list) => list.split('\n')).filter(Boolean);
  },
};

export async function withRealJob(work: (job: Job) => Promise<void>): Promise<void> {
  const job = await startJob(realHost);
  try {
    await work(job);
  } finally {
    // After a failed expectation, so that the next test finds the name free.
    await job.sandbox.kindguard(['down']);
    job.end();
  }
}
