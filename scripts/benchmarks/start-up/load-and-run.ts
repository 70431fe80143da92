import { execa } from 'execa';
import { buildSample, sampleName } from '../images/sample-image.ts';
import { runSample } from '../images/sample-pod.ts';
import type { Workload } from './measure.ts';

/**
 * A job that has built its image: kindguard gets it as `load_images`, or with `isLater` by its command in the next
 * step. The baseline runs `kind load`, and needs no registry.
 */
export async function loadAndRun(megabytes: number, isLater: boolean): Promise<Workload> {
  const use = await buildSample(megabytes);
  await use('first');
  return {
    inputs: ({ isOurs }) => (isOurs ? { load_images: isLater ? '' : sampleName } : { registry: 'false' }),
    async run({ isOurs }, { api, env }) {
      if (!isOurs) await execa('kind', ['load', 'docker-image', sampleName], { env });
      else if (isLater) await execa('kindguard', ['load', sampleName], { env });
      return runSample(api, sampleName, 'Never', 'first');
    },
  };
}
