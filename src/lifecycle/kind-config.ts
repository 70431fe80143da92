import { composeConfig, configText } from '../cluster/config/compose.ts';
import { markerMount, type Owner } from '../cluster/owner.ts';
import { patchesOf } from '../cluster/shortcuts/shortcuts.ts';
import { portMappings, type RegistryPorts } from '../registry/layout.ts';
import { configPathPatch } from '../registry/node-hosts.ts';
import type { Plan } from './plan.ts';

/** What kind is given. */
export function kindConfigFor(plan: Plan, ports: RegistryPorts, owner: Owner): string {
  const patches = patchesOf(plan.shortcuts);
  return configText(
    composeConfig(plan.user.config, {
      name: plan.name,
      image: plan.settings.node_image,
      defaultImage: plan.pinnedImage,
      mounts: [markerMount(owner)],
      ports: portMappings(ports),
      kubeadmPatches: patches.kubeadm,
      containerdPatches: [...patches.containerd, ...(plan.registry ? [configPathPatch] : [])],
    }),
  );
}
