import type { World } from '../base/world.ts';
import { onNode, shell } from './docker.ts';
import { hostArchitecture } from './platform.ts';

export interface Descriptor {
  digest: string;
  size: number;
  mediaType?: string;
}

/** An index, or a manifest. */
export interface OciDocument {
  manifests?: (Descriptor & {
    platform?: { os: string; architecture: string };
    annotations?: Record<string, string>;
  })[];
  config?: Descriptor;
  layers?: Descriptor[];
}

/** An image of one platform, as digests. */
export interface StoredImage {
  manifest: string;
  config: string;
  layers: string[];
}

/** Where containerd keeps each blob, under its hash. */
export const contentFolder = '/var/lib/containerd/io.containerd.content.v1.content/blobs/sha256';

/** What an index lists, with this machine's platform first. Attestations are no images. */
export const imagesOfIndex = ({ manifests = [] }: OciDocument): Descriptor[] =>
  manifests
    .filter(({ platform }) => platform?.os !== 'unknown')
    .map((each) => ({
      each,
      isNative: each.platform?.os === 'linux' && each.platform.architecture === hostArchitecture,
    }))
    .sort((a, b) => Number(b.isNative) - Number(a.isNative))
    .map(({ each }) => each);

/** The images that a manifest or an index leads to, as far as `read` has their documents. */
export function imagesUnder(digest: string, read: (digest: string) => string | undefined): StoredImage[] {
  const document = JSON.parse(read(digest) ?? '{}') as OciDocument;
  const { config, layers = [] } = document;
  return config
    ? [{ manifest: digest, config: config.digest, layers: layers.map(({ digest }) => digest) }]
    : imagesOfIndex(document).flatMap(({ digest }) => imagesUnder(digest, read));
}

// Prints a line with the digest and the text of a document, and one for each of those that it lists if it is an index.
const defineShow = (file: string) => String.raw`
  show() {
    local hash=${'$'}{1#sha256:} text listed
    [[ -f ${file} ]] || return 0
    text=$(<"${file}")
    printf '%s %s\n' "$1" "${'$'}{text//$'\n'/ }"
    [[ $text != *'"manifests"'* ]] || for listed in $(grep --only-matching 'sha256:[0-9a-f]\{64\}' <<<"$text"); do show "$listed"; done
  }`;

const contentFile = `${contentFolder}/$hash`;

async function readDocuments(world: World, node: string, command: string[]): Promise<Map<string, string>> {
  const printed = await onNode(world, node, command);
  return new Map([...printed.matchAll(/(\S+) ([^\n]*)/g)].map(([, digest = '', text = '']) => [digest, text]));
}

/**
 * For each digest of a manifest or index, the image that the node would run, if the node has it. `file` is where a blob
 * is, in terms of the shell's `$hash`.
 */
export async function imagesByDigest(
  world: World,
  node: string,
  digests: string[],
  file = contentFile,
): Promise<Map<string, StoredImage | undefined>> {
  const documents = await readDocuments(
    world,
    node,
    shell(`${defineShow(file)}\nfor each; do show "$each"; done`, ...digests),
  );
  return new Map(digests.map((digest) => [digest, imagesUnder(digest, (each) => documents.get(each))[0]]));
}

const showNamed = `${defineShow(contentFile)}
  { read -r _; read -r _ _ digest _ || exit 0; } < <(ctr --namespace=k8s.io images list "name==\\"$1\\"")
  show "$digest"`;

/** The image that the node has under this full name. */
export async function imageByName(world: World, node: string, name: string): Promise<StoredImage | undefined> {
  const documents = await readDocuments(world, node, shell(showNamed, name));
  const [target] = documents.keys();
  return target === undefined ? undefined : imagesUnder(target, (each) => documents.get(each))[0];
}
