import { execa } from 'execa';
import { testImages } from './environment.ts';

export const docker = async (args: string[], input?: string): Promise<string> =>
  (await execa('docker', args, { input })).stdout;

/** Pulls a public test image the first time that it is needed. */
export async function ensureImage(image: string): Promise<void> {
  await docker(['image', 'inspect', image]).catch(() => docker(['pull', image]));
}

/** A Dockerfile for a web server on port 80 that ends as soon as it is asked to. */
export const webDockerfile = `FROM ${testImages.busybox}
RUN mkdir /www && echo hello >/www/index.html
CMD ["sh", "-c", "trap exit TERM; httpd -f -h /www & wait"]
`;

export async function containersOf(clusterName: string): Promise<string[]> {
  const names = await docker([
    'ps',
    '--all',
    '--format={{.Names}}',
    `--filter=label=io.x-k8s.kind.cluster=${clusterName}`,
  ]);
  return names.split('\n').filter(Boolean).sort();
}
