import { setTimeout as sleep } from 'node:timers/promises';
import { FindingsError } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { oneLine, times } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import { lastWordsOf } from '../history/logs/last-words.ts';
import { statementsOf } from '../history/logs/statements.ts';
import type { Plan } from '../inputs/plan.ts';
import { components, settingNamedIn } from '../kind/config/components.ts';
import { withoutJoinSecrets } from '../kind/kind.ts';
import { CriLog } from '../recording/sources/logs/cri-log.ts';

/** The kubelet restarts a container at once, then after 10 s, then after 20 s more. */
const fatalExits = 3;

/** Hardly sooner has a container exited so often, and by then most starts are over. */
const firstLook = 25_000;

/**
 * A run that lasts longer may only have given up on a slow neighbour, and the next one may work: the controller manager
 * waits 10 s for the API server, and that waits 20 s for etcd.
 */
const briefRun = 8000;

// The kubelet makes a link, POD_NAMESPACE_CONTAINER-ID.log, once the container has started. It leads to CONTAINER/RUN.log.
const exitedRuns = `
  shopt -s nullglob
  for link in /var/log/containers/*_kube-system_{${Object.keys(components).join()}}-*.log; do
    file=$(readlink "$link")
    (($(basename "$file" .log) + 1 >= $1)) || continue
    tasks=$(ctr --namespace=k8s.io tasks list)
    grep --quiet "^$(basename "\${link##*-}" .log) .* RUNNING" <<<"$tasks" || echo "$file"
  done`;

export interface ExitedRun {
  node: string;
  /** The path of its log on the node. */
  file: string;
  log: string;
}

/** Throws once a container of the control plane keeps exiting, which kubeadm would wait out. Only its signal ends it otherwise. */
export async function watchControlPlane(world: World, plan: Plan): Promise<never> {
  const began = performance.now();
  await sleep(firstLook, undefined, { signal: world.signal });
  for (;;) {
    for (const { name } of plan.nodes.filter(({ role }) => role === 'control-plane')) {
      // What is wrong with a node that cannot be read is for kind to say.
      const runs = await readExitedRuns(world, name).catch(() => []);
      const findings = runs.flatMap((run) => findingFor(run, plan) ?? []);
      if (findings.length > 0) throw new FindingsError(...findings);
    }
    // The slower the machine, the less it has to spare.
    await sleep((performance.now() - began) / 10, undefined, { signal: world.signal });
  }
}

async function readExitedRuns(world: World, node: string): Promise<ExitedRun[]> {
  const read = (command: string[]) => onNode(world, node, command, { within: 15_000 });
  const files = (await read(shell(exitedRuns, String(fatalExits)))).split('\n').filter(Boolean);
  return Promise.all(files.map(async (file) => ({ node, file, log: await read(['tail', '--bytes=1M', file]) })));
}

/** Nothing for a run that was not brief. */
export function findingFor({ node, file, log }: ExitedRun, plan: Pick<Plan, 'user' | 'nodes'>): Finding | undefined {
  const [container = '', run = ''] = file.split('/').slice(-2);
  const lines: [at: number, line: string][] = [];
  new CriLog((at, line) => lines.push([at, line])).add(Buffer.from(log));
  if ((lines.at(-1)?.[0] ?? 0) - (lines[0]?.[0] ?? 0) > briefRun) return undefined;

  const words = withoutJoinSecrets(lastWordsOf(statementsOf(lines))?.text ?? 'it logged nothing');
  const nodeIndex = plan.nodes.findIndex(({ name }) => name === node);
  const setting = settingNamedIn(words, plan.user, nodeIndex, container);
  const remedy = setting
    ? `Remove or correct "${setting.name}", on line ${setting.place.line} of the kind config.`
    : "Look at the kind config's kubeadm patches and feature gates.";
  return {
    check: 'cluster',
    subject: node,
    outcome: 'fail',
    message: `${container} has exited ${times(parseInt(run) + 1)}, so the cluster cannot start: ${oneLine(words, 500)}`,
    advice: [`${remedy} ${seeManual('the-control-plane-keeps-exiting')}`],
    ...setting?.place,
  };
}
