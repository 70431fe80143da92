import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { blobPath } from '../docker/image-archive.ts';
import { hostArchitecture } from '../docker/platform.ts';
import type { Descriptor } from '../docker/stored-images.ts';

export interface Blob extends Descriptor {
  /** The bytes, or the file that holds them. */
  content: Buffer | string;
}

export interface Image<Part extends Descriptor = Blob> {
  config: Part;
  layers: (Part & { compression?: 'gzip' | 'zstd' })[];
}

export const manifestType = 'application/vnd.oci.image.manifest.v1+json';

export const blobOf = (content: Buffer): Blob => ({
  digest: `sha256:${createHash('sha256').update(content).digest('hex')}`,
  size: content.length,
  content,
});

export const streamOf = ({ content }: Blob): Readable =>
  typeof content === 'string' ? createReadStream(content, { highWaterMark: 1 << 20 }) : Readable.from([content]);

/** An image of one layer. The same files always give the same digest. */
export async function imageOfFiles(files: Record<string, string>): Promise<Image> {
  const tar = pack();
  for (const [path, text] of Object.entries(files))
    tar.entry({ name: path.replace(/^\/+/, ''), mtime: new Date(0) }, text);
  tar.finalize();
  const layer = await buffer(tar);
  return { config: configOf(blobOf(layer).digest), layers: [{ ...blobOf(gzipSync(layer)), compression: 'gzip' }] };
}

/** For an image of one layer, which has this digest when it is not compressed. */
export function configOf(layer: string, config = {}): Blob {
  const rootfs = { type: 'layers', diff_ids: [layer] };
  return blobOf(Buffer.from(JSON.stringify({ os: 'linux', architecture: hostArchitecture, config, rootfs })));
}

export function manifestOf({ config, layers }: Image<Descriptor>): Blob {
  const manifest = {
    schemaVersion: 2,
    mediaType: manifestType,
    config: { mediaType: 'application/vnd.oci.image.config.v1+json', digest: config.digest, size: config.size },
    layers: layers.map(({ compression, digest, size }) => ({
      mediaType: `application/vnd.oci.image.layer.v1.tar${compression ? `+${compression}` : ''}`,
      digest,
      size,
    })),
  };
  return blobOf(Buffer.from(JSON.stringify(manifest)));
}

/** Writes what `docker save` would: an OCI layout that has Docker's own manifest.json too. */
export async function writeArchive(image: Image, reference: string, file: string): Promise<void> {
  const manifest = manifestOf(image);
  const tar = pack();
  const json = (name: string, value: unknown) => tar.entry({ name }, JSON.stringify(value));
  const fill = async () => {
    for (const blob of [manifest, image.config, ...image.layers]) {
      await pipeline(streamOf(blob), tar.entry({ name: blobPath(blob), size: blob.size }));
    }
    const annotations = { 'io.containerd.image.name': reference };
    json('oci-layout', { imageLayoutVersion: '1.0.0' });
    json('index.json', {
      schemaVersion: 2,
      manifests: [{ mediaType: manifestType, digest: manifest.digest, size: manifest.size, annotations }],
    });
    json('manifest.json', [
      { Config: blobPath(image.config), RepoTags: [reference], Layers: image.layers.map(blobPath) },
    ]);
    tar.finalize();
  };
  await Promise.all([fill(), pipeline(tar, createWriteStream(file))]);
}
