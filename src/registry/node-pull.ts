import { lastLines } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';

// Every kindest/node has crictl. curl serves only a node image without one: nodes are unconfined, so a host's AppArmor
// profile for /usr/bin/curl applies to theirs too, and Ubuntu 25.10's forbids sockets in /run.
// https://github.com/canonical/snapd/pull/15702
const pull = String.raw`
  socket=/run/containerd/containerd.sock
  status=0
  said=$(crictl --runtime-endpoint=unix://$socket --timeout=10s pull "$1" 2>&1) || status=$?
  if ((status != 127)); then printf 'crictl-status: %s\n%s\n' "$status" "$said"; exit; fi
  base64 --decode <<<"$2" | curl --silent --show-error --noproxy '*' --dump-header - --output /dev/null \
    --http2-prior-knowledge --unix-socket $socket \
    --header content-type:application/grpc --header te:trailers --data-binary @- \
    http://localhost/runtime.v1.ImageService/PullImage`;

/**
 * Pulls through the CRI, as the kubelet does, and returns the reason if that is refused. It needs neither a pod nor a
 * node that has joined. `ctr` would bypass the CRI's settings.
 */
export async function whyPullFails(world: World, node: string, image: string): Promise<string | undefined> {
  const request = grpcFrame(firstField(firstField(Buffer.from(image))));
  const printed = await onNode(world, node, shell(pull, image, request.toString('base64')));
  if (/^(crictl|grpc)-status: ?0\r?$/im.test(printed)) return undefined;
  const reason = printed.startsWith('crictl-status') ? crictlRefusal(printed) : grpcRefusal(printed);
  if (reason) return reason;
  throw new Error(`containerd on ${node} gave no answer to a pull: ${lastLines(printed.trim(), 1)}`);
}

// crictl ends in the same way when it cannot connect, but with other words. Its level is `error` from 1.37 on.
function crictlRefusal(printed: string): string | undefined {
  const message = /level=(?:fatal|error) msg="pulling image(?: failed)?: (.*)"$/m.exec(printed)?.[1];
  return message?.replace(/^rpc error: code = \w+ desc = /, '').replaceAll(/\\(["\\])/g, '$1');
}

function grpcRefusal(headers: string): string | undefined {
  const header = (name: string) => new RegExp(`^grpc-${name}: ?(.*?)\\r?$`, 'im').exec(headers)?.[1];
  return header('status') && decodeURIComponent(header('message') || 'no reason given');
}

// PullImageRequest.image and ImageSpec.image are both field 1. A length under 128 takes one byte, and ours always is.
const firstField = (value: Buffer): Buffer => Buffer.concat([Buffer.from([0x0a, value.length]), value]);

const grpcFrame = (message: Buffer): Buffer => Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), message]);
