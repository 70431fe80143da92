import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { runToExit } from '../base/process.ts';
import type { World } from '../base/world.ts';
import type { Session } from '../session/session.ts';

/** Something that works with helm/kind-action or container-tools/kind-action, and here fails in a later step with no word about why. */
interface Habit {
  subject: string;
  /** An extended regular expression for the lines that show it. */
  pattern: string;
  /** Where it means something. Default: the whole workspace. */
  folder?: string;
  message: string;
}

type Cluster = Pick<Session, 'clusterName' | 'registry'>;

/** As the main step was given them. */
export interface HabitInputs {
  registry_name?: string;
  kubeconfig?: string;
}

const searchTime = 5000;
// Prose and build output.
const notRun = [':!*.md', ':(exclude,glob)**/dist/**'];

/** For a job that has failed: the first line in its workspace that relies on each habit. */
export async function findKindActionHabits(world: World, cluster: Cluster, inputs: HabitInputs): Promise<Finding[]> {
  const habits = [
    nameHabit(cluster),
    registryHabit(cluster, inputs),
    kubeconfigHabit(inputs),
    variableHabit(cluster, world),
  ];
  const findings = await Promise.all(habits.map(async (habit) => (habit ? findLine(world, habit) : [])));
  return findings.flat();
}

function nameHabit({ clusterName }: Cluster): Habit | undefined {
  if (clusterName === 'chart-testing') return undefined;
  return {
    subject: 'cluster_name',
    // The name alone is also that of a tool, which many of these jobs use.
    pattern: `kind-chart-testing|chart-testing-control-plane|(kind .*(--name|-n)|(CLUSTER|cluster)[A-Za-z_]*)[ :?="']+chart-testing`,
    message: `this line expects helm/kind-action's cluster name, and the cluster is "${clusterName}". Set "cluster_name: chart-testing".`,
  };
}

function registryHabit({ clusterName, registry }: Cluster, inputs: HabitInputs): Habit | undefined {
  const address = (registry?.http ?? registry?.tls)?.address;
  if (!address) return undefined;
  const alias = inputs.registry_name?.trim() || `${clusterName}-registry`;
  const forPods =
    alias === 'kind-registry' ? '' : ' For pods to pull by this name, set "registry_name: kind-registry".';
  const named = (name: string) => `${name.replaceAll('.', '[.]')}:[0-9]`;
  return {
    subject: 'registry_name',
    // A pod's lower-case `image:` may use the alias, so only commands and variables count.
    pattern: `(push|tag|-t|curl|[A-Z_]{3} *[:?=]).*${named(alias)}${forPods && `|${named('kind-registry')}`}`,
    message: `the registry's name does not resolve on the runner, because /etc/hosts is never edited. Push to ${address}, the output "registry".${forPods}`,
  };
}

function kubeconfigHabit({ kubeconfig }: HabitInputs): Habit | undefined {
  if (kubeconfig?.trim()) return undefined;
  return {
    subject: 'kubeconfig',
    pattern: '[.]kube/config',
    // Makefiles name it as the fallback for $KUBECONFIG, which works.
    folder: '.github',
    message: 'the cluster is not in ~/.kube/config. Use $KUBECONFIG, or set "kubeconfig: ~/.kube/config".',
  };
}

function variableHabit({ registry }: Cluster, { env }: World): Habit | undefined {
  if (!registry || env.KIND_REGISTRY) return undefined;
  return {
    subject: 'KIND_REGISTRY',
    pattern: '([$][{]?|env[.])KIND_REGISTRY([^A-Za-z0-9_]|$)',
    // A script may well set it for itself.
    folder: '.github/workflows',
    message: 'container-tools/kind-action exports KIND_REGISTRY, and kindguard does not. Use $KINDGUARD_REGISTRY.',
  };
}

async function findLine(world: World, { subject, pattern, folder = '.', message }: Habit): Promise<Finding[]> {
  const search = ['grep', '--no-index', '--exclude-standard', '--no-color', '-InzE', '-e', pattern];
  const options = { cwd: world.env.GITHUB_WORKSPACE, within: searchTime };
  // This is advice, not a check: without git, or in a workspace that is too large, there is none.
  const exit = await runToExit(world, 'git', [...search, '--', folder, ...notRun], options).catch(() => undefined);
  const [file, line] = exit?.stdout.split('\0', 2) ?? [];
  if (!file || !line) return [];
  const advice = `${message} ${seeManual('a-job-that-came-from-helmkind-action-fails')}`;
  return [{ check: 'migration', subject, outcome: 'warn', message: advice, file, line: Number(line) }];
}
