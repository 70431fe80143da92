import { list, namespace, patch } from '../../lib/kubernetes.mjs';
import { syncConfigMaps } from './config-maps.mjs';
import { readState, releaseNode, writeState } from './node-state.mjs';
import { keepOnly, listPods, phaseOf, stagePod } from './pods.mjs';
import { dueStage, entryAfter } from './stages.mjs';

export const setupsPath = `/apis/example.com/v1/namespaces/${namespace}/nodesetups`;

export async function reconcileSetup(setup) {
  const { name, finalizers, deletionTimestamp } = setup.metadata;
  const path = `${setupsPath}/${name}`;
  if (!finalizers) await patch(path, { metadata: { finalizers: ['example.com/uninstall'] } });
  await syncConfigMaps(name, setup.spec.packages);

  const pods = await listPods(name);
  const plans = (await list('/api/v1/nodes')).map((node) => planNode(setup, node, pods));
  const wantedPods = plans.flatMap((plan) => plan.wantedPods);
  for (const plan of plans) await writeState(name, plan);
  await patch(`${path}/status`, { status: statusOf(setup, plans) });
  await keepOnly(wantedPods, pods);

  if (deletionTimestamp && wantedPods.length === 0 && pods.length === 0) {
    for (const plan of plans) await releaseNode(name, plan);
    await syncConfigMaps(name, {});
    await patch(path, { metadata: { finalizers: null } });
  }
}

/** Moves each package on by what its pod did, and lists the pods that the node still needs. */
function planNode(setup, node, pods) {
  const nodeName = node.metadata.name;
  const state = readState(node, setup.metadata.name);
  const wantedPods = [];
  for (const [packageName, { version, uninstall }] of Object.entries(setup.spec.packages)) {
    const key = `${packageName}@${version}`;
    let stage;
    while ((stage = dueStage(state[key], uninstall, Boolean(setup.metadata.deletionTimestamp)))) {
      const pod = stagePod(setup, nodeName, packageName, stage);
      const phase = phaseOf(pod, pods);
      state[key] = entryAfter(stage, phase);
      if (!state[key]) delete state[key];
      if (phase !== 'Succeeded') {
        wantedPods.push(pod);
        break;
      }
    }
  }
  const failed = Object.values(state).some((entry) => entry.state === 'failed');
  return { nodeName, state, wantedPods, status: failed ? 'Failed' : wantedPods.length > 0 ? 'Working' : 'Complete' };
}

function statusOf({ metadata }, plans) {
  const observedGeneration = metadata.generation;
  const reason = ['Failed', 'Working', 'Complete'].find((worst) => plans.some(({ status }) => status === worst));
  const keys = plans.flatMap(({ state }) => Object.keys(state));
  return {
    observedGeneration,
    installed: [...new Set(keys.map((key) => key.split('@')[0]))].sort(),
    conditions: [{ type: 'Ready', status: reason === 'Complete' ? 'True' : 'False', reason, observedGeneration }],
  };
}
