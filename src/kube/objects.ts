/** Kubernetes objects as the server sends them: plain JSON, with timestamps as text. */
export interface Metadata {
  name: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
}

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

/** One of the client library's models, such as V1Pod, as raw JSON. Import those as types only. */
export type Raw<Model> = Json<Omit<Model, 'metadata'>> & KubeObject;

/** The same for a part of an object, such as V1LabelSelector. */
export type Json<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;

export const qualifiedName = ({ metadata }: KubeObject): string =>
  metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;

/** With the value `true`, nothing that the object goes through is a cause, or gives a warning of the workloads guard. */
export const expectedLabel = 'kindguard/expected';
