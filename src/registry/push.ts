import { readFileSync } from 'node:fs';
import { InputError } from '../base/errors.ts';
import { withScratchFolder } from '../base/scratch.ts';
import type { World } from '../base/world.ts';
import { withArchiveOf } from '../docker/node-images.ts';
import type { Session } from '../session/session.ts';
import { readArchive } from './archive.ts';
import { upload } from './client.ts';
import { imageOfFiles, writeArchive, type Image } from './image.ts';

export interface PushRequest {
  /** `repository:tag`. A registry's host in front of it is dropped. */
  name: string;
  tls: boolean;
  source: { files: Record<string, string> } | { local: string } | { archive: string };
  /** Also write the image to this file. */
  saveArchive?: string;
}

export interface Pushed {
  /** `localhost:PORT/repository:tag` */
  ref: string;
  /** The same, by the Service's name. */
  service: string;
  digest: string;
}

/** Speaks to the registry itself, so it works with both of Docker's image stores, adds no tag, and verifies TLS. */
export async function pushImage(world: World, session: Session, request: PushRequest): Promise<Pushed> {
  const { repository, tag } = parseImageName(request.name);
  const endpoint = request.tls ? session.registry?.tls : session.registry?.http;
  if (!endpoint) {
    const message = `the cluster "${session.clusterName}" has no ${request.tls ? 'TLS' : 'HTTP'} registry. Start it with "registry: true".`;
    throw new InputError({ subject: 'registry', message });
  }
  const caFile = request.tls ? session.registry?.tls?.ca : undefined;
  const connection = { address: endpoint.address, ca: caFile && readFileSync(caFile, 'utf8'), signal: world.signal };
  const ref = `${endpoint.address}/${repository}:${tag}`;
  return withImage(world, request.source, async (image) => {
    const digest = await upload(connection, repository, tag, image);
    if (request.saveArchive) await writeArchive(image, ref, request.saveArchive);
    return { ref, service: `${endpoint.service}/${repository}:${tag}`, digest };
  });
}

export function parseImageName(name: string): { repository: string; tag: string } {
  const parts =
    /^(?:(?:localhost|[^/]*[.:][^/]*)\/)?([a-z\d][a-z\d._/-]*)(?::(\w[\w.-]{0,127}))?(?:@sha256:[\da-f]{64})?$/.exec(
      name,
    );
  if (parts?.[1]?.split('/').every((word) => /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/.test(word)))
    return { repository: parts[1], tag: parts[2] ?? 'latest' };
  throw new InputError({
    subject: 'image',
    message: `"${name}" is not an image's name. Write one such as team/app:1.0, in lower case.`,
  });
}

async function withImage<T>(
  world: World,
  source: PushRequest['source'],
  work: (image: Image) => Promise<T>,
): Promise<T> {
  if ('files' in source) return work(await imageOfFiles(source.files));
  return withArchiveOf(world, 'local' in source ? source.local : source.archive, (archive) =>
    withScratchFolder(world.env, async (folder) => work(await readArchive(archive, folder))),
  );
}
