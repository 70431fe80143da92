import { readFileSync } from 'node:fs';
import { parse, stringify } from 'smol-toml';
import { messageOf } from '../base/errors.ts';
import { firstLine } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import { firstControlPlane, type Session } from '../session/session.ts';
import { nodeAddress } from './layout.ts';
import { hostsLink, mirrorsFolder } from './node-hosts.ts';

export interface Mirror {
  url: string;
  ca?: string;
}

export interface MirrorRequest {
  host: string;
  /** The part of the registry that stands for the host. */
  prefix: string;
}

// Not .crt, which containerd would take for a CA of the host itself.
const caName = 'kindguard-ca.pem';

// containerd reads the first of HOST_PORT_, HOST:PORT and _default that exists. The user's may be mounted from the
// machine, whole or file by file, so a copy of it is mounted in its place, and only that is written to.
const takeOverFolder = String.raw`
  cd ${hostsLink}
  folder=$1
  [[ $1 != *:* || ! -e ${'$'}{1%:*}_${'$'}{1##*:}_ ]] || folder=${'$'}{1%:*}_${'$'}{1##*:}_
  copy=${mirrorsFolder}/$folder
  mkdir --parents "$copy"
  exec 3>${mirrorsFolder}.lock
  flock 3
  if [[ ! $copy -ef $folder ]]; then
    for theirs in "$folder" _default; do
      [[ -d $theirs ]] && cp --recursive --dereference "$theirs/." "$copy" && break
    done
    mkdir --parents "$folder"
    mount --bind "$copy" "$folder"
  fi
  cd "$copy"
  printf '%s\0' "$copy" "$(ls)" "$([[ ! -e hosts.toml ]] || cat hosts.toml)"`;

// By rename, since a pull may be reading it.
const writeHosts = `
  cd "$1"
  [[ ! $3 ]] || printf %s "$3" >${caName}
  printf %s "$2" >hosts.$$
  mv hosts.$$ hosts.toml`;

/** Makes the node ask the registry for the host's images first, under the prefix. */
export async function addMirror(
  world: World,
  session: Session,
  node: string,
  { host, prefix }: MirrorRequest,
): Promise<void> {
  const caFile = session.registry?.http ? undefined : session.registry?.tls?.ca;
  const mirror = {
    url: `${nodeAddress(firstControlPlane(session), caFile ? 'tls' : 'http')}/v2/${prefix}`,
    ca: caFile && caName,
  };
  const [folder = '', files = '', toml = ''] = (await onNode(world, node, shell(takeOverFolder, host))).split('\0');
  let changed: string | undefined;
  try {
    changed = withMirror(toml, files.split('\n'), mirror);
  } catch (error) {
    // eslint-disable-next-line preserve-caught-error -- it quotes the file, whose headers can hold a credential.
    throw new Error(`the hosts.toml for ${host} on ${node} cannot be read: ${firstLine(messageOf(error))}. Mend it.`);
  }
  if (changed)
    await onNode(world, node, shell(writeHosts, folder, changed, caFile ? readFileSync(caFile, 'utf8') : ''));
}

/** The hosts.toml of a folder with these files, with the mirror before all of its hosts. Nothing if it needs no change. */
export function withMirror(toml: string, files: string[], { url, ca }: Mirror): string | undefined {
  const theirs = (toml ? parse(toml.replace(/^\uFEFF/, '')) : certificatesAmong(files)) as {
    host?: object;
  };
  const [first] = Object.keys(theirs.host ?? {});
  if (first === url) return undefined;
  const ours = { capabilities: ['pull', 'resolve'], override_path: true, ca };
  return `${stringify({ ...theirs, host: { [url]: ours, ...theirs.host } })}\n`;
}

/** Without a hosts.toml, containerd takes the folder's certificates by their endings, as Docker does. */
function certificatesAmong(files: string[]): object {
  const authorities = files.filter((file) => file.endsWith('.crt'));
  const clients = files
    .filter((file) => file.endsWith('.cert'))
    .map((file) => [file, files.find((key) => key === file.replace(/cert$/, 'key')) ?? '']);
  return { ca: authorities.length > 0 ? authorities : undefined, client: clients.length > 0 ? clients : undefined };
}
