import { composeConfig, configText } from '../cluster/config/compose.ts';
import { markerMount, type Owner } from '../cluster/owner.ts';
import { patchesOf } from '../cluster/shortcuts/shortcuts.ts';
import { portMappings, type RegistryPorts } from '../registry/layout.ts';
import { configPathPatch } from '../registry/node-hosts.ts';
import type { Plan } from './plan.ts';

/** What kind is given. */
export function kindConfigFor(plan: Plan, ports: RegistryPorts, owner: Owner): string {
  return configText(
    composeConfig(plan.user.config, {
      name: plan.name,
      image: plan.settings.node_image,
      defaultImage: plan.pinnedImage,
      mounts: [markerMount(owner)],
      ports: portMappings(ports),
      kubeadmPatches: patchesOf(plan.shortcuts),
      containerdPatches: plan.registry ? [configPathPatch] : [],
    }),
  );
}
