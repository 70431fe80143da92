import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { docker, ensureImage } from '../../../__tests__/support/docker.ts';
import { testImages } from '../../../__tests__/support/environment.ts';
import { createSandbox } from '../../../__tests__/support/sandbox.ts';

/** The name that pods know it by. Its host does not exist. */
export const sampleName = 'registry.invalid/acme/app:dev';

export const versions = ['first', 'changed'] as const;
export type Version = (typeof versions)[number];

const layerShares = [0.4, 0.3, 0.2, 0.1];
const fileSize = 200_000;

/**
 * BusyBox, four layers, and a small file on top that holds the version. The layers are pieces of Node's own code,
 * so they compress as programs do. Both versions stay in Docker for the next run. Returns a way to give one the name.
 */
export async function buildSample(megabytes: number): Promise<(version: Version) => Promise<unknown>> {
  const tagOf = (version: Version) => `kindguard-sample:${megabytes}-${version}`;
  const isBuilt = await docker(['image', 'inspect', ...versions.map(tagOf)]).then(Boolean, () => false);
  if (!isBuilt) {
    await ensureImage(testImages.busybox);
    const sandbox = createSandbox();
    const program = nodeCode();
    let offset = 0;
    const copies = layerShares.map((share, layer) => {
      for (let file = 0; file < (share * megabytes * 1e6) / fileSize; file++) {
        offset = (offset + fileSize) % (program.length - fileSize);
        sandbox.write(`image/${layer}/${file}`, program.subarray(offset, offset + fileSize));
      }
      return `COPY ${layer} /sample/${megabytes}/${layer}`;
    });
    const lines = [`FROM ${testImages.busybox}`, ...copies, 'COPY version /version'];
    const folder = dirname(sandbox.write('image/Dockerfile', lines.join('\n')));
    for (const version of versions) {
      sandbox.write('image/version', `${version}\n`);
      await docker(['build', '--quiet', `--tag=${tagOf(version)}`, folder]);
    }
    sandbox.remove();
  }
  return (version) => docker(['tag', tagOf(version), sampleName]);
}

/** Some builds of Node are a small program with large libraries. */
function nodeCode(): Buffer {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  return Buffer.concat([process.execPath, ...sharedObjects].filter(existsSync).map((file) => readFileSync(file)));
}
