import { messageOf } from '../base/errors.ts';
import { together } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { kubectlFromImage } from '../docker/host-images.ts';
import type { Plan } from '../inputs/plan.ts';
import { DownloadError } from '../tools/download.ts';
import { installTool } from '../tools/install.ts';
import { installLauncher } from '../tools/launcher.ts';
import { pins } from '../tools/pins.ts';
import { reportedVersion } from '../tools/reported-version.ts';
import type { ToolStore } from '../tools/tool-store.ts';
import type { ToolName } from '../tools/upstream.ts';
import { exactVersion } from '../tools/versions.ts';

export interface Tools {
  paths: Record<ToolName | 'kindguard', string>;
  /** Such as `kind v0.33.0`. */
  versions: string[];
  /** kubectl's version, unless the inputs chose it. */
  chosenKubectl?: string;
}

export async function installTools(world: World, plan: Plan, store: ToolStore, sessionId: string): Promise<Tools> {
  const withVersion = async (world: World, name: ToolName, path: string) => ({
    path,
    version: await reportedVersion(world, name, path),
  });
  const [kind, kubectl, kindguard] = await together(world, [
    async (world) => withVersion(world, 'kind', await installTool(world, store, plan.kind)),
    async (world) => withVersion(world, 'kubectl', await installKubectl(world, plan, store, sessionId)),
    (world) => installLauncher(world.env, store),
  ]);
  return {
    paths: { kind: kind.path, kubectl: kubectl.path, kindguard },
    versions: [`kind ${kind.version}`, `kubectl ${kubectl.version}`],
    chosenKubectl: plan.isKubectlOurChoice ? exactVersion(kubectl.version) : undefined,
  };
}

async function installKubectl(world: World, plan: Plan, store: ToolStore, sessionId: string): Promise<string> {
  const { kubectl, settings } = plan;
  const image = settings.kubectl_image;
  if (image) return kubectlFromImage(world, store, { image, sha256: kubectl.sha256, sessionId });
  try {
    return await installTool(world, store, kubectl);
  } catch (error) {
    // An image's tag need not be a release of Kubernetes, and a runner with no way out may have only the pin cached.
    if (!(error instanceof DownloadError) || !plan.isKubectlOurChoice || kubectl.version === pins.kubectl) throw error;
    world.log.info(`${messageOf(error)}; using kubectl ${pins.kubectl}`);
    return installTool(world, store, { ...kubectl, version: pins.kubectl });
  }
}
