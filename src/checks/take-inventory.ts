import pLimit from 'p-limit';
import { ApiError, metadataOnly } from '../kube/api.ts';
import { qualifiedPlural, resourcePath } from '../kube/discovery.ts';
import type { Inventory, InventoryObject, NodeMark } from './inventory.ts';
import { listNodePaths } from './node-files.ts';
import { listNodes, nodeContainers } from './nodes.ts';
import type { Step } from './step.ts';

/** Throws if any part cannot be read: what was not listed could be a leftover. */
export async function takeInventory(step: Step, paths: string[], signal: AbortSignal): Promise<Inventory> {
  const [objects, marks, files] = await Promise.all([
    readObjects(step, signal),
    readMarks(step, signal),
    readPaths(step, paths, signal),
  ]);
  return { objects, marks: [...marks, ...files], paths };
}

async function readObjects({ kinds, target }: Step, signal: AbortSignal): Promise<InventoryObject[]> {
  const { resources, stale } = await kinds.refresh(signal);
  if (stale.length > 0)
    throw new Error(`the objects of ${stale.join(', ')} cannot be listed: that API does not answer`);
  // What cannot be deleted, such as a node's metrics, is not stored. Events are records, and expire by themselves.
  const stored = resources.filter(
    ({ verbs, kind, group }) =>
      verbs.includes('list') &&
      verbs.includes('delete') &&
      !(kind === 'Event' && ['', 'events.k8s.io'].includes(group)),
  );
  const preferred = [...Map.groupBy(stored, qualifiedPlural).values()].flatMap((versions) => versions.slice(0, 1));
  const lists = await pLimit(8).map(preferred, async (resource) => {
    try {
      const { items } = await target.api.list(resourcePath(resource), { signal, headers: metadataOnly });
      return items.map(({ metadata }) => ({
        resource,
        metadata: { ...metadata, annotations: undefined, managedFields: undefined },
        managers: (metadata as { managedFields?: { manager: string }[] }).managedFields?.map(({ manager }) => manager),
      }));
    } catch (error) {
      throw error instanceof ApiError
        ? new Error(`${qualifiedPlural(resource)} cannot be listed`, { cause: error })
        : error;
    }
  });
  return lists.flat();
}

async function readMarks({ target }: Step, signal: AbortSignal): Promise<NodeMark[]> {
  return (await listNodes(target, signal)).flatMap(
    ({ metadata: { name: node, labels = {}, annotations = {} }, spec }) => {
      const marks = (sort: NodeMark['sort'], entries: [string, string?][]) =>
        entries.map(([name, value]) => ({ sort, node, name, value }));
      return [
        ...marks('label', Object.entries(labels)),
        ...marks('annotation', Object.entries(annotations)),
        ...marks('taint', spec?.taints?.map(({ key, value = '', effect }) => [key, `${value}:${effect}`]) ?? []),
        ...marks('cordon', spec?.unschedulable ? [[node]] : []),
      ];
    },
  );
}

async function readPaths(step: Step, paths: string[], signal: AbortSignal): Promise<NodeMark[]> {
  if (paths.length === 0) return [];
  const lists = (await nodeContainers(step)).map(async (node) =>
    (await listNodePaths({ ...step.world, signal }, node, paths)).map((name): NodeMark => ({
      sort: 'path',
      node,
      name,
    })),
  );
  return (await Promise.all(lists)).flat();
}
