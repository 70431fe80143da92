import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { dirname } from 'node:path';
import { expect, test } from '@jest/globals';
import { useCluster } from '../support/cluster.ts';

const cluster = useCluster('large', ['--workers=0', '--registry=http']);
const layerSize = 100e6;

test('docker pushes eight large layers after an upload was cut off', async () => {
  const { sandbox, docker } = cluster;
  const { address } = cluster.session().registry!.http!;
  const layers = Array.from({ length: 8 }, (_, index) => `layer-${index}`);
  for (const layer of layers) sandbox.write(`image/${layer}`, randomBytes(layerSize));
  const dockerfile = sandbox.write(
    'image/Dockerfile',
    ['FROM scratch', ...layers.map((layer) => `COPY ${layer} /`)].join('\n'),
  );
  const image = `${address}/large:1`;
  await docker(['build', '--quiet', `--tag=${image}`, dirname(dockerfile)]);

  const started = await fetch(`http://${address}/v2/large/blobs/uploads/`, { method: 'POST' });
  const cut = request(started.headers.get('location')!, { method: 'PATCH', headers: { 'content-length': layerSize } });
  await new Promise((resolve) => cut.write(randomBytes(layerSize / 2), resolve));
  await once(cut.destroy(), 'error');

  const pushed = await docker(['push', image]).finally(() => docker(['rmi', image]));
  expect(pushed.match(/: Pushed$/gm)).toHaveLength(layers.length);
  expect(await (await fetch(`http://${address}/v2/large/tags/list`)).json()).toEqual({ name: 'large', tags: ['1'] });
});
