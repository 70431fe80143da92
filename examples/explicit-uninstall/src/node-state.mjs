// What a node has is JSON in one of its annotations, keyed by `package@version`. A label sums it up.
import { patch } from '../../lib/kubernetes.mjs';

const stateAnnotation = (setupName) => `state.example.com/${setupName}`;
const statusLabel = (setupName) => `status.example.com/${setupName}`;

export const readState = (node, setupName) =>
  JSON.parse(node.metadata.annotations?.[stateAnnotation(setupName)] ?? '{}');

export function writeState(setupName, { nodeName, state, status }) {
  return patch(`/api/v1/nodes/${nodeName}`, {
    metadata: {
      labels: { [statusLabel(setupName)]: status },
      annotations: { [stateAnnotation(setupName)]: JSON.stringify(state) },
    },
  });
}

/** The entry of a package that was never uninstalled stays, because its files are still on the node. */
export function releaseNode(setupName, { nodeName, state }) {
  return patch(`/api/v1/nodes/${nodeName}`, {
    metadata: {
      labels: { [statusLabel(setupName)]: null },
      annotations: Object.keys(state).length === 0 ? { [stateAnnotation(setupName)]: null } : {},
    },
  });
}
