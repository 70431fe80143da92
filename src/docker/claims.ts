import { messageOf } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { docker, listByLabel, sessionLabel } from './docker.ts';
import { decodeOwner, encodeOwner, livenessOf, ownerFor } from './owner.ts';

// Between seeing that a name or a port is free and kind taking it, another job on the same Docker may see the same.
// A volume settles that: creating one that exists succeeds and keeps the first creator's labels.

const holderLabel = 'kindguard.holder';
const longestStart = 30 * 60_000;

/** Whether this process now holds the claim. One whose holder has died is taken over. */
export async function claim(world: World, sessionId: string, what: string): Promise<boolean> {
  const volume = `kindguard-claim-${what}`;
  const labels = [`${sessionLabel}=${sessionId}`, `${holderLabel}=${encodeOwner(ownerFor(sessionId, process.pid))}`];
  for (let attempt = 1; ; attempt++) {
    await docker(world, ['volume', 'create', ...labels.map((label) => `--label=${label}`), volume]);
    const inspected = await docker(world, ['volume', 'inspect', volume]).catch((error: unknown) => {
      // Its holder has released it in between.
      if (attempt > 1 || !/no such volume/i.test(messageOf(error))) throw error;
    });
    if (!inspected) continue;
    const [{ CreatedAt, Labels }] = JSON.parse(inspected) as [
      { CreatedAt: string; Labels: Record<string, string> | null },
    ];
    const holder = decodeOwner(Labels?.[holderLabel] ?? '');
    if (holder.sessionId === sessionId) return true;
    const liveness = livenessOf(holder);
    const abandoned =
      liveness === 'dead' || (liveness === 'unknown' && Date.now() - Date.parse(CreatedAt) > longestStart);
    if (!abandoned || attempt > 1) return false;
    await docker(world, ['volume', 'rm', '--force', volume]);
  }
}

export async function releaseClaims(world: World, sessionId: string): Promise<void> {
  const volumes = await listByLabel(world, ['volume', 'ls'], sessionLabel, sessionId);
  if (volumes.length > 0) await docker(world, ['volume', 'rm', '--force', ...volumes]);
}
