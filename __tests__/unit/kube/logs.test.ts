import { describe, expect, test } from '@jest/globals';
import { ApiError, type Api, type RequestOptions } from '../../../src/kube/api.ts';
import { readLogs } from '../../../src/kube/logs.ts';
import type { Pod } from '../../../src/kube/pods.ts';

const restarted = {
  metadata: { name: 'web', namespace: 'apps' },
  status: { containerStatuses: [{ name: 'app', state: { running: {} }, lastState: { terminated: { exitCode: 1 } } }] },
} as Pod;

function readWith(previous: string | Error) {
  const text = (_method: string, _path: string, { query }: RequestOptions) => {
    const answer = query?.previous ? previous : 'now\n';
    return typeof answer === 'string' ? Promise.resolve(answer) : Promise.reject(answer);
  };
  return readLogs({ text } as unknown as Api, restarted, { tailLines: 10, signal: new AbortController().signal });
}

describe("the log of a container's previous run", () => {
  test('comes before the current one', async () => {
    expect(await readWith('before\n')).toEqual([{ container: 'app', text: 'before\nnow\n' }]);
  });

  test.each([
    new ApiError(400, { message: 'previous terminated container "app" in pod "web" not found' }),
    'unable to retrieve container logs for containerd://1f',
  ])('is left out once the kubelet has removed it: %s', async (answer) => {
    expect(await readWith(answer)).toEqual([{ container: 'app', text: 'now\n' }]);
  });

  test.each([new Error('no answer in 15s'), new ApiError(500, { message: 'error dialing backend' })])(
    'does not count as empty when it cannot be read: %s',
    async (error) => {
      await expect(readWith(error)).rejects.toBe(error);
    },
  );
});
