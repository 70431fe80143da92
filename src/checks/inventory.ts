import type { Resource } from '../kube/discovery.ts';
import type { Metadata } from '../kube/objects.ts';

export interface InventoryObject {
  resource: Resource;
  metadata: Metadata;
  /** The programs that have written it. */
  managers?: string[];
}

/** Something on a node. The name of a cordon is the node's. */
export interface NodeMark {
  sort: 'label' | 'annotation' | 'taint' | 'cordon' | 'path';
  node: string;
  name: string;
  value?: string;
}

/** What a cluster holds at one moment. */
export interface Inventory {
  objects: InventoryObject[];
  marks: NodeMark[];
  /** The paths that were looked under, on every node. */
  paths: string[];
}
