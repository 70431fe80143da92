import { markerMount, type Owner } from '../docker/owner.ts';
import type { Plan } from '../inputs/plan.ts';
import { auditPatches } from '../kind/audit.ts';
import { composeConfig, configText } from '../kind/config/compose.ts';
import { patchesOf } from '../kind/shortcuts/shortcuts.ts';
import { configAdditions, type RegistryPorts } from '../registry/registry.ts';

/** What kind is given. */
export function kindConfigFor(plan: Plan, ports: RegistryPorts, owner: Owner): string {
  return configText(
    composeConfig(plan.user.config, {
      name: plan.name,
      image: plan.settings.node_image,
      defaultImage: plan.pinnedImage,
      mounts: [markerMount(owner)],
      kubeadmPatches: [...patchesOf(plan.shortcuts), ...(plan.whyNoAuditLog === undefined ? auditPatches : [])],
      ...configAdditions(ports),
    }),
  );
}
