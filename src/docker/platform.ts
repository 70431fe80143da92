import type { World } from '../base/world.ts';
import { docker } from './docker.ts';

export const hostArchitecture = process.arch === 'x64' ? 'amd64' : process.arch;

/** As an image's config has it. Data that is only kept in a registry may declare none. */
export interface Platform {
  os?: string;
  architecture?: string;
}

const alsoRuns: Record<string, string> = { amd64: '386', arm64: 'arm' };

const runsOn = (nodes: string, { os, architecture }: Platform): boolean =>
  (!os || os === 'linux') && (!architecture || architecture === nodes || architecture === alsoRuns[nodes]);

/** Why the nodes can run none of an image's platforms, if so. */
export async function whyNotRunnable(world: World, image: string, platforms: Platform[]): Promise<string | undefined> {
  const fits = (nodes: string) => platforms.some((platform) => runsOn(nodes, platform));
  if (platforms.length === 0 || fits(hostArchitecture)) return undefined;
  // The nodes have the daemon's, which is another where Node.js itself is emulated.
  const nodes = (await docker(world, ['version', '--format={{.Server.Arch}}'])).trim() || hostArchitecture;
  if (fits(nodes)) return undefined;
  const built = platforms.map(({ os = 'linux', architecture = nodes }) => `${os}/${architecture}`).join(' and ');
  return `"${image}" is built for ${built}, and the nodes are linux/${nodes}. Build or pull it with "--platform linux/${nodes}".`;
}
