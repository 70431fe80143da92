import { mkdtempSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { docker, ensureImage } from './docker.ts';
import { testImages } from './environment.ts';
import type { Sandbox } from './sandbox.ts';

/** Builds images of BusyBox with a file `/name` on top, and removes them again. */
export function imageBuilder(sandbox: Sandbox) {
  const built: string[] = [];
  return {
    built,
    /** `data` becomes a layer below the name's. */
    build: async (tag: string, name = tag, data?: Buffer): Promise<string> => {
      await ensureImage(testImages.busybox);
      const folder = basename(mkdtempSync(join(sandbox.folder, 'image-')));
      const files = { ...(data && { data }), name };
      for (const [file, content] of Object.entries(files)) sandbox.write(`${folder}/${file}`, content);
      const lines = [`FROM ${testImages.busybox}`, ...Object.keys(files).map((file) => `COPY ${file} /`)];
      await docker([
        'build',
        '--quiet',
        `--tag=${tag}`,
        dirname(sandbox.write(`${folder}/Dockerfile`, lines.join('\n'))),
      ]);
      built.push(tag);
      return tag;
    },
    /** An image with no program, for a platform that no test machine has. */
    buildForeign: async (tag: string): Promise<string> => {
      const dockerfile = sandbox.write('foreign/Dockerfile', 'FROM scratch\nCOPY Dockerfile /');
      await docker(['build', '--quiet', '--platform=linux/s390x', `--tag=${tag}`, dirname(dockerfile)]);
      built.push(tag);
      return tag;
    },
    remove: () => docker(['rmi', '--force', ...new Set(built)]),
  };
}
