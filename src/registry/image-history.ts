import { messageOf } from '../base/errors.ts';
import { firstLine } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { fullName, pullableName, type ImageName } from '../docker/image-name.ts';
import { findRebuild, type Rebuild } from '../docker/rebuilt-images.ts';
import { imagesByDigest } from '../docker/stored-images.ts';
import { firstControlPlane, type Session } from '../session/session.ts';
import { isInRegistry, synonymsOf } from './names.ts';
import { registryBlobFile, revisionsOf } from './storage.ts';
import { readTransfers, type Transfer } from './transfers.ts';

/** What the job did with one image name. */
export interface NameHistory {
  /** In the order in which they were complete. */
  transfers: Transfer[];
  /** The image that `load_images` took was built again, and nothing has loaded it since. */
  rebuild?: Rebuild;
  /** Why pushes by other clients may be missing. */
  unread?: string;
}

export interface ImageHistory {
  /** By the name as a pod's spec has it. Names that were neither loaded nor pushed are left out. */
  names: Map<string, NameHistory>;
  /** The digest of the config of each `imageID`, as far as it is known. */
  configs: Map<string, string>;
  /** Whether kindguard has loaded or pushed anything. */
  hasTransfers: boolean;
}

interface Used {
  image: string;
  imageID: string;
}

interface Named extends NameHistory {
  image: string;
  name: Required<ImageName>;
}

/** What the session, the registry, Docker and the nodes know of the images that containers used. Never throws. */
export async function readImageHistory(world: World, session: Session, used: Used[]): Promise<ImageHistory> {
  const noted = readTransfers(session);
  const all = [...new Set(used.map(({ image }) => image))].flatMap((image): Named | [] => {
    const name = pullableName(image);
    if (!name) return [];
    const synonyms = synonymsOf(session, name);
    return { image, name, transfers: noted.filter((each) => synonyms.includes(each.name)) };
  });
  const inRegistry = all.filter(({ name }) => isInRegistry(session, name));
  await addOtherPushes(world, session, inRegistry).catch((error: unknown) => {
    for (const each of inRegistry) each.unread = `the registry could not be read: ${firstLine(messageOf(error))}`;
  });
  const moved = all.filter(({ transfers }) => transfers.length > 0);
  for (const each of moved) {
    const last = each.transfers.at(-1);
    if (last?.origin) each.rebuild = await findRebuild(world, last.origin, last.config);
  }
  const names = new Map(moved.map((each) => [each.image, each]));
  const imageIDs = new Set(used.flatMap(({ image, imageID }) => (names.has(image) ? imageID : [])));
  const known = [...noted, ...moved.flatMap(({ transfers }) => transfers)];
  return { names, configs: await configsOf(world, session, [...imageIDs], known), hasTransfers: noted.length > 0 };
}

async function addOtherPushes(world: World, session: Session, named: Named[]): Promise<void> {
  if (named.length === 0) return;
  const node = firstControlPlane(session);
  const tags = named.map(({ name }) => name);
  const revisions = await revisionsOf(world, node, tags);
  const digests = revisions.flat().map(({ digest }) => digest);
  const images = await imagesByDigest(world, node, digests, registryBlobFile);
  for (const [index, each] of named.entries()) {
    const pushes = (revisions[index] ?? []).flatMap(({ digest, firstPushed, lastPushed }) => {
      const config = images.get(digest)?.config;
      if (!config) return [];
      return [firstPushed ?? lastPushed, lastPushed].map((at): Transfer => {
        // The registry has kindguard's own too, which are complete only once the nodes have been told.
        const own = each.transfers.find(({ since, until }) => since <= at && at <= until);
        const [name, by, until] = [fullName(each.name), own?.by ?? 'another client', own?.until ?? at] as const;
        return { name, config, manifest: digest, by, since: firstPushed ?? 0, until };
      });
    });
    each.transfers = [...pushes, ...each.transfers].sort((a, b) => a.until - b.until);
  }
}

/** An `imageID` is the config's digest, or after a pull a repository with the digest of a manifest or an index. */
async function configsOf(world: World, { nodes }: Session, imageIDs: string[], transfers: Transfer[]) {
  const configs = new Map(transfers.map(({ manifest, config }) => [manifest, config]));
  const digestOf = (imageID: string) => /@(sha256:[\da-f]{64})$/.exec(imageID)?.[1];
  const others = imageIDs.flatMap((imageID) => digestOf(imageID) ?? []).filter((digest) => !configs.has(digest));
  const asked = others.length > 0 ? nodes.map(({ name }) => imagesByDigest(world, name, others).catch(() => [])) : [];
  for (const answer of await Promise.all(asked))
    for (const [digest, image] of answer) if (image) configs.set(digest, image.config);
  return new Map(
    imageIDs.flatMap((imageID) => {
      const digest = digestOf(imageID);
      const config = digest ? configs.get(digest) : /sha256:[\da-f]{64}$/.exec(imageID)?.[0];
      return config ? [[imageID, config] as const] : [];
    }),
  );
}
