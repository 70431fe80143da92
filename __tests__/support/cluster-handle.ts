import { execa } from 'execa';
import { Api } from '../../src/kube/api.ts';
import { sessionTarget, type Target } from '../../src/kube/target.ts';
import { loadUserContext } from '../../src/kube/user-context.ts';
import { requireSession, type Session } from '../../src/session/session.ts';
import { docker, ensureImage } from './docker.ts';
import { flagsFor, testInputs } from './environment.ts';
import { createSandbox, type Call, type CallOptions, type Sandbox } from './sandbox.ts';

export interface TestCluster {
  name: string;
  nodes: { controlPlane: string; worker: string };
  sandbox: Sandbox;
  /** Runs `kindguard up` with the test inputs, and these flags after them. */
  up: (flags?: string[], options?: CallOptions) => Promise<Call>;
  kindguard: Sandbox['kindguard'];
  kubectl: (args: string[], input?: string) => Promise<string>;
  docker: typeof docker;
  session: () => Session;
  target: () => Target;
  /** Pushes a local image to the cluster's registry, and returns the reference for pods. */
  publish: (image: string) => Promise<string>;
}

/** For tests and benchmarks that bring the cluster up and down themselves. It needs no Jest. */
export function describeCluster(name: string, sandbox = createSandbox()): TestCluster {
  const session = () => requireSession(sandbox.env, name);
  const target = (): Target => {
    const lazy = sessionTarget(session());
    // Its own client imports the library at the first request, which Jest forbids between concurrent tests.
    return { ...lazy, api: new Api(loadUserContext({ KUBECONFIG: lazy.kubeconfig }, lazy.context)) };
  };
  return {
    name,
    nodes: { controlPlane: `${name}-control-plane`, worker: `${name}-worker` },
    sandbox,
    session,
    target,
    docker,
    kindguard: sandbox.kindguard,
    up: (flags = [], options) =>
      sandbox.kindguard(['up', ...flagsFor({ ...testInputs, cluster_name: name }), ...flags], options),
    async kubectl(args, input) {
      const { kubectl, kubeconfig } = target();
      return (await execa(kubectl, [`--kubeconfig=${kubeconfig}`, ...args], { input })).stdout;
    },
    async publish(image) {
      await ensureImage(image);
      return succeeded(
        await sandbox.kindguard(['push', image, `--cluster-name=${name}`], { format: 'text' }),
      ).stdout.trim();
    },
  };
}

export function succeeded(call: Call): Call {
  if (call.code !== 0) throw new Error(`kindguard exited with ${call.code}:\n${call.stderr}\n${call.stdout}`);
  return call;
}
