import type { Condition } from '../../kube/objects.ts';
import type { ContainerState } from '../../kube/pod-health.ts';
import type { Requester, RequestTarget } from '../sources/audit-event.ts';

// What the journals of formats 1 and 2 kept in place of objects and requests. Format 1 had only pods, finalizers,
// HelmReleases and their Events, and no facts. An object is named by its subject, `[namespace/]kind/name`.

export interface Facts {
  subject: string;
  owner?: string;
  release?: string;
  installer?: string;
  hook?: string;
  expected?: boolean;
  createdAt?: number;
  deleting?: boolean;
}

type Labels = Record<string, string>;

export interface Digests {
  pods: Partial<Facts> & {
    name: string;
    workload: string;
    node?: string;
    phase?: string;
    ready?: boolean;
    failure?: { reason: string; message?: string };
    conditions?: Condition[];
    containers: (ContainerState & { exitMessage?: string })[];
  };
  'pod-specs': {
    labels?: Labels;
    restartPolicy?: string;
    nodeSelector?: Labels;
    schedulerName?: string;
    claims: string[];
    hosts: string[];
    containers: {
      name: string;
      isInit?: boolean;
      image?: string;
      pullPolicy?: string;
      requests?: Labels;
      memoryLimit?: string;
      ports?: { name?: string; port: number }[];
      probes: Partial<Record<'Liveness' | 'Readiness' | 'Startup', string>>;
    }[];
  };
  deployments: Facts & { labels?: Labels; wanted: number; lack?: string; conditions: Condition[] };
  nodes: Facts & { conditions: Condition[]; names: string[] };
  namespaces: Facts & { conditions: Condition[] };
  apiservices: Facts & { backend: string; unavailable?: Condition };
  services: Facts & {
    selector?: Labels;
    address?: string;
    aliasOf?: string;
    ports: { port: number; target: number | string }[];
    awaitsAddress?: boolean;
  };
  endpoints: { subject: string; ready: number };
  claims: Facts & { phase: string; storageClass?: string; size: string };
  'storage-classes': { name: string; provisioner: string; waitsForPod: boolean };
  crds: Facts &
    Record<'group' | 'kind' | 'resource', string> & {
      declaresConditions?: boolean;
      hasStatus?: boolean;
      converter?: string;
      conditions: Condition[];
    };
  'custom-resources': Facts &
    Record<'group' | 'resource', string> & {
      conditions: Condition[];
      phase?: string;
      hasStatus: boolean;
      isStale?: boolean;
      isStatic?: boolean;
      finalizers?: string[];
    };
  mutatingwebhookconfigurations: Facts & {
    webhooks: { name: string; backend?: string; port?: number; hasCa: boolean }[];
  };
  'helm-releases': Facts & { revision: number; status: string };
  events: Record<'subject' | 'reason' | 'message', string> &
    Record<'count' | 'lastAt', number> & { uid?: string; container?: string; isWarning: boolean };
  helmreleases: {
    name: string;
    malformed?: string;
    deleting?: boolean;
    suspended?: boolean;
    installStrategy?: string;
    upgradeStrategy?: string;
    upgradeRemediation?: string;
    installing?: boolean;
    lastAction?: string;
    failures?: number;
    conditions: (Condition & { since?: string; cause?: string })[];
    history: { release: string; version: number; status: string; firstDeployed?: string }[];
  };
  'helmrelease-events': Record<'name' | 'reason', string> &
    Partial<Record<'uid' | 'time' | 'cause', string>> & { count: number; remediation?: boolean };
  finalizers: Partial<Facts> & { finalizers: string[]; due: string; group?: string; resource?: string };
  requests: RequestTarget & { count: number; firstAt: number; lastAt: number; lastGap?: number } & (
      | {
          type: 'refusal';
          by: Requester;
          verb: string;
          code: number;
          isUnauthorised: boolean;
          message: string;
          succeededAt?: number;
        }
      | { type: 'rewriting'; writers: Requester[] }
      | { type: 'interest'; by: Requester; writes: boolean }
    );
}
