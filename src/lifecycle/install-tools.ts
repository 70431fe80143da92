import { together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { kubectlFromImage } from '../docker/host-images.ts';
import type { Plan } from '../inputs/plan.ts';
import { installTool } from '../tools/install.ts';
import { installLauncher } from '../tools/launcher.ts';
import { reportedVersion } from '../tools/reported-version.ts';
import type { ToolStore } from '../tools/tool-store.ts';
import type { ToolName } from '../tools/upstream.ts';

export interface Tools {
  paths: Record<ToolName | 'kindguard', string>;
  /** Such as `kind v0.33.0`. */
  versions: string[];
}

export async function installTools(world: World, plan: Plan, store: ToolStore, sessionId: string): Promise<Tools> {
  const image = plan.settings.kubectl_image;
  const install = async (world: World, name: ToolName) => {
    const path = await (name === 'kubectl' && image
      ? kubectlFromImage(world, store, { image, sha256: plan.kubectl.sha256, sessionId })
      : installTool(world, store, plan[name]));
    return { path, version: `${name} ${await reportedVersion(world, name, path)}` };
  };
  const [kind, kubectl, kindguard] = await together(world, [
    (world) => install(world, 'kind'),
    (world) => install(world, 'kubectl'),
    (world) => installLauncher(world.env, store),
  ]);
  return { paths: { kind: kind.path, kubectl: kubectl.path, kindguard }, versions: [kind.version, kubectl.version] };
}
