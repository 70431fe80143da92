import { uptime } from 'node:os';
import { NotYet, poll } from '../../../src/base/poll.ts';
import type { Api } from '../../../src/kube/api.ts';
import type { Version } from './sample-image.ts';

const pods = '/api/v1/namespaces/default/pods';

/**
 * Runs the image wherever the scheduler puts it, and returns when its container ended, by performance.now(). The
 * container reads the kernel's clock itself. Throws if it was another version that ran.
 */
export async function runSample(api: Api, image: string, imagePullPolicy: string, version: Version): Promise<number> {
  const until = <T>(attempt: (signal: AbortSignal) => Promise<T>) =>
    poll({ within: 300_000, signal: new AbortController().signal }, attempt);
  const name = `sample-${Date.now()}`;
  const container = { name: 'sample', image, imagePullPolicy, command: ['cat', '/version', '/proc/uptime'] };
  const body = { metadata: { name }, spec: { restartPolicy: 'Never', containers: [container] } };
  await until((signal) => api.send('POST', pods, { signal, body }));
  const [ran, seconds] = await until(async (signal) => {
    const words = (await api.text('GET', `${pods}/${name}/log`, { signal })).split(/\s/);
    if (!words[1]) throw new NotYet('the pod has not run');
    return words;
  });
  if (ran !== version) throw new Error(`the pod ran the ${ran} version, and not the ${version} one`);
  return performance.now() - (uptime() - Number(seconds)) * 1000;
}
