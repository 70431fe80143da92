import { createHash } from 'node:crypto';

const manifestTypes = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];
const untrusted = ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY', 'SELF_SIGNED_CERT_IN_CHAIN'];

/** Looks up `host:port/repository:tag`. `layers` are the hashes of the layers before compression. */
export async function findImage({ image, plainHttp }) {
  const [, host, repository, tag] = /^([^/]+)\/(.+):(.+)$/.exec(image);
  const base = `${plainHttp ? 'http' : 'https'}://${host}/v2/${repository}`;
  const blob = ({ digest }) => download(`${base}/blobs/${digest}`);

  const manifestBytes = await download(`${base}/manifests/${tag}`);
  const manifest = JSON.parse(manifestBytes);
  const config = JSON.parse(await blob(manifest.config));
  return {
    digest: `sha256:${createHash('sha256').update(manifestBytes).digest('hex')}`,
    layers: config.rootfs.diff_ids,
    downloadLayers: () => Promise.all(manifest.layers.map(blob)),
  };
}

async function download(url) {
  const options = { headers: { accept: manifestTypes.join() }, signal: AbortSignal.timeout(10_000) };
  const response = await fetch(url, options).catch((error) => {
    const { code, message } = error.cause ?? error;
    throw new Error(`${url}: ${untrusted.includes(code) ? 'certificate signed by an unknown authority' : message}`);
  });
  if (!response.ok) throw new Error(`${url}: status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
