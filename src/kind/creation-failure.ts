import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { seeManual } from '../base/manual.ts';
import { runToExit } from '../base/process.ts';
import { temporaryFolder } from '../base/scratch.ts';
import { forEach } from '../base/together.ts';
import type { World } from '../base/world.ts';
import { clusterContainers, ownedBy } from '../docker/containers.ts';
import { onNodeToExit, shell } from '../docker/docker.ts';
import type { Session } from '../session/session.ts';
import { withoutJoinSecrets, type CreationError } from './kind.ts';

const knownCauses: [RegExp, string][] = [
  [
    // The command that kind quotes always has --ipv6, so only Docker's answer counts.
    /docker network[^]*Command Output:.*(ip6tables|ipv6)/i,
    'kind always asks for an IPv6 network, which this host cannot make. Create an IPv4-only one first: "docker network create kind".',
  ],
  [/no space left on device/i, 'The disk is full. Free some space, for example with "docker system prune".'],
  [/too many open files/i, 'The inotify limits of this host are too low for this many nodes.'],
  [/port is already allocated|address already in use/i, 'A port that the cluster publishes was taken meanwhile.'],
  [/cgroup v1/i, 'Kubernetes 1.35 and later need cgroup v2. Use a host that has it, or "kubernetes_version: 1.34".'],
];

const nodeLogs = `journalctl --no-pager --output=cat --lines=2000 --unit=kubelet --unit=containerd
  tail --lines=30 /var/log/containers/*.log`;

/** Saves what kind and each node logged, and returns an error with the lines that tell why the start failed. */
export async function explainFailedCreation(world: World, session: Session, failure: CreationError): Promise<Error> {
  const logs = new Map([['kind', failure.output]]);
  try {
    const containers = ownedBy(session.id, await clusterContainers(world, session.clusterName));
    await forEach(world, containers, async (world, { name }) => {
      const boot = await runToExit(world, 'docker', ['logs', name], { within: 10_000 });
      const services = await onNodeToExit(world, name, shell(nodeLogs), { within: 10_000 });
      logs.set(name, [boot.stdout, boot.stderr, services.stdout].join('\n'));
    });
  } catch (error) {
    logs.set('docker', `error: the nodes' logs could not be read: ${messageOf(error)}`);
  }
  const folder = await temporaryFolder(world.env, 'logs');
  for (const [source, text] of logs) writeFileSync(join(folder, `${source}.log`), withoutJoinSecrets(text));

  const evidence = [...logs].flatMap(([source, text]) => tellingLines(text).map((line) => `${source}: ${line}`));
  const cause = knownCauses.find(([pattern]) => pattern.test([failure.message, ...evidence].join('\n')))?.[1];
  const pointer = `The logs are in ${folder}. ${seeManual('the-cluster-is-not-created')}`;
  return new Error(withoutJoinSecrets([failure.message, cause ?? [], evidence, pointer].flat().join('\n')));
}

/** The last few different complaints, without the retries that every start logs until the API server is up. */
export function tellingLines(log: string): string[] {
  const complaints = log
    .split('\n')
    .filter((line) =>
      /^[EF]\d{4} |^Command Output: (?![IW]\d{4} |\[).|level=(error|fatal)|^(?![IW]\d{4} |time=).*(error|fatal|failed|invalid|unknown|cannot)/i.test(
        line,
      ),
    )
    .filter(
      (line) =>
        !/^(\t|ERROR: |k8s\.io\/|github\.com\/)|connection refused|cni (config|plugin)|not found$|stack trace/.test(
          line,
        ),
    )
    .map((line) =>
      line
        .replace(/^[EF]\d{4} \S+ +\d+ \S+\] |^time="\S+" /, '')
        .trim()
        .slice(0, 400),
    );
  const different = new Map(complaints.map((line) => [line.replaceAll(/\d+/g, ''), line]));
  return [...different.values()].slice(-6);
}
