import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';

const callPullImage = String.raw`
  base64 --decode <<<"$1" | curl --silent --show-error --noproxy '*' --dump-header - --output /dev/null \
    --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock \
    --header content-type:application/grpc --header te:trailers --data-binary @- \
    http://localhost/runtime.v1.ImageService/PullImage`;

/**
 * Pulls through the CRI, as the kubelet does, and returns the reason if that is refused. It needs neither a pod nor a
 * node that has joined. `ctr` would bypass the CRI's settings and not every node image has a full crictl, but a gRPC
 * call with one field is within curl's reach.
 */
export async function whyPullFails(world: World, node: string, image: string): Promise<string | undefined> {
  const request = grpcFrame(firstField(firstField(Buffer.from(image))));
  const headers = await onNode(world, node, shell(callPullImage, request.toString('base64')));
  const header = (name: string) => new RegExp(`^grpc-${name}: ?(.*?)\\r?$`, 'im').exec(headers)?.[1];
  if (header('status') === undefined) throw new Error(`containerd on ${node} gave no answer to a pull`);
  return header('status') === '0' ? undefined : decodeURIComponent(header('message') ?? 'no reason given');
}

// PullImageRequest.image and ImageSpec.image are both field 1. A length under 128 takes one byte, and ours always is.
const firstField = (value: Buffer): Buffer => Buffer.concat([Buffer.from([0x0a, value.length]), value]);

const grpcFrame = (message: Buffer): Buffer => Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), message]);
