import { messageOf } from '../base/errors.ts';
import { firstLine } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { onNode, shell, withSnapshotter } from '../docker/docker.ts';
import { nodePorts } from './layout.ts';
import { importedImage, serverConfig, serverEnv } from './manifests.ts';

// The registry's pod needs the API server. Until then containerd can run the same server, on the same port.

const container = 'kindguard-early-registry';
// Its own, so that the copy takes no room afterwards, and a push that has filled the disk leaves it free again.
const folder = '/var/lib/kindguard/early-registry';
const listens = `true 2>/dev/null </dev/tcp/127.0.0.1/${nodePorts.http}`;

// `ctr` stays behind, to remove the container once it has ended.
const start = withSnapshotter(`
  config=/run/${container}.yml log=/run/${container}.log
  printf %s "$1" >$config
  mkdir --parents ${folder}
  ctr --namespace=k8s.io run --rm --net-host --snapshotter="$snapshotter" --env=${serverEnv.name}=${serverEnv.value} \\
    --mount=type=bind,src=$config,dst=/config.yml,options=rbind:ro \\
    --mount=type=bind,src=${folder},dst=/var/lib/registry,options=rbind:rw \\
    ${importedImage} ${container} registry serve /config.yml &>$log &
  until ${listens}; do
    kill -0 $! 2>/dev/null || { cat $log >&2; exit 1; }
    sleep 0.05
  done`);

// One that is still starting cannot be killed yet, and would take the port later.
const stop = `
  while pgrep --full '^ctr .* ${container} ' >/dev/null; do
    ctr --namespace=k8s.io tasks kill --signal=KILL ${container} 2>/dev/null && break
    sleep 0.05
  done
  rm --recursive --force ${folder} || true`;

/** Runs the work while the registry answers on its HTTP port. Returns nothing if it does not start. */
export async function withEarlyRegistry<T>(world: World, node: string, work: () => Promise<T>): Promise<T | undefined> {
  const isRunning = await onNode(world, node, shell(start, serverConfig('http', false))).then(
    () => true,
    (error: unknown) => {
      world.signal.throwIfAborted();
      world.log.info(`the registry did not start ahead of Kubernetes: ${firstLine(messageOf(error))}`);
      return false;
    },
  );
  // A failure of the work ends the start, and the node with it.
  const result = isRunning ? await work() : undefined;
  await onNode(world, node, shell(stop));
  return result;
}
