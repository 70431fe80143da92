import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { lastLines } from '../base/text.ts';
import type { World } from '../base/world.ts';
import type { Target } from '../kube/target.ts';

/**
 * Forwards a free port of 127.0.0.1 to `pod/NAME` or `service/NAME` until the world's signal is aborted. The API
 * server's own proxy would need no program, but it drops a request's token.
 */
export async function forwardPort(world: World, target: Target, namespace: string, to: string, port: number | string) {
  const args = [
    `--context=${target.context}`,
    'port-forward',
    `--namespace=${namespace}`,
    '--address=127.0.0.1',
    '--',
    to,
    `:${port}`,
  ];
  const kubectl = execa(target.kubectl, args, {
    env: { ...world.env, KUBECONFIG: target.kubeconfig },
    extendEnv: false,
    cancelSignal: world.signal,
    killSignal: 'SIGKILL',
    stdin: 'ignore',
    reject: false,
  });
  return new Promise<number>((resolve, reject) => {
    createInterface(kubectl.stdout).on('line', (line) => {
      const local = /^Forwarding from 127\.0\.0\.1:(\d+)/.exec(line)?.[1];
      if (local) resolve(Number(local));
    });
    void kubectl.then(({ stderr, shortMessage = '' }) => {
      reject(new Error(`no port could be forwarded to ${to}: ${lastLines(stderr.trim(), 1) || shortMessage}`));
    });
  });
}
