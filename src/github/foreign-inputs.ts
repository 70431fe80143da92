import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { oneLine } from '../base/text.ts';
import type { Environment } from '../base/world.ts';

/** What takes the place of another action's input: one of ours, with the same value unless it has its own; or advice. */
type Successor = { input: string; value?: string } | { advice: string };

const knative = { advice: 'Install Knative in a step of your own.' };
const machine = { advice: 'Start Docker in a step of your own, with the size that it needs.' };

/** The inputs that other actions for kind have, and kindguard has not. helm/kind-action has none such. */
export const foreignInputs: Record<string, Record<string, Successor>> = {
  'engineerd/setup-kind': {
    image: { input: 'node_image' },
    name: { input: 'cluster_name' },
    skipClusterCreation: { input: 'install_only' },
    skipClusterDeletion: { advice: 'To keep a cluster, set "install_only: true" and run "kindguard up" in a step.' },
    skipClusterLogsExport: { input: 'diagnostics', value: 'never' },
    quiet: { advice: 'Leave it out.' },
  },
  'container-tools/kind-action': {
    log_level: { advice: 'Set "verbosity" to a number, such as 3 for debug.' },
    registry_delete: { input: 'registry_enable_delete' },
    knative_serving: knative,
    knative_kourier: knative,
    knative_eventing: knative,
    cpu: machine,
    memory: machine,
    disk: machine,
  },
};

/** A runner passes on inputs that action.yml does not declare. Its own warning does not say what to write instead. */
export function foreignInputWarnings(env: Environment): Finding[] {
  const valueOf = (name: string) => env[`INPUT_${name.toUpperCase()}`]?.trim() ?? '';
  return Object.entries(foreignInputs).flatMap(([action, successors]) =>
    Object.entries(successors).flatMap(([name, successor]): Finding[] => {
      const given = valueOf(name);
      if (/^(false)?$/i.test(given)) return [];
      if ('input' in successor && valueOf(successor.input) === (successor.value ?? given)) return [];
      const remedy =
        'input' in successor
          ? `Set "${successor.input}: ${successor.value ?? oneLine(given, 300)}".`
          : successor.advice;
      const message = `this input of ${action} is ignored. ${remedy} ${seeManual('an-input-is-ignored')}`;
      return [{ check: 'migration', subject: name, outcome: 'warn', message }];
    }),
  );
}
