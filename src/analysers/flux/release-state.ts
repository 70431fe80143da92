import * as z from 'zod/mini';
import { qualifiedName, type KubeObject } from '../../kube/objects.ts';
import { causeIn } from '../../kube/flux-phrases.ts';

interface ReleaseCondition {
  type: string;
  status: string;
  reason?: string;
  since?: string;
  cause?: string;
}

interface Snapshot {
  /** The Helm release, as `namespace/name`. */
  release: string;
  version: number;
  status: string;
  firstDeployed?: string;
}

/** What the guard judges of one version of a HelmRelease. */
export interface ReleaseState {
  /** `namespace/name` */
  name: string;
  /** Why the object could not be understood. The rest is then empty. */
  malformed?: string;
  deleting?: boolean;
  suspended?: boolean;
  installStrategy?: string;
  upgradeStrategy?: string;
  upgradeRemediation?: string;
  /** An install is under way. */
  installing?: boolean;
  lastAction?: string;
  /** Of installs and upgrades. */
  failures?: number;
  conditions: ReleaseCondition[];
  /** Newest first. */
  history: Snapshot[];
}

const text = z.optional(z.string());
const count = z.optional(z.number());
const strategy = z.optional(z.object({ name: text }));
const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: text,
  message: text,
  lastTransitionTime: text,
});
const snapshot = z.object({ name: text, namespace: text, version: count, status: z.string(), firstDeployed: text });

const helmRelease = z.object({
  spec: z.optional(
    z.object({
      suspend: z.optional(z.boolean()),
      install: z.optional(z.object({ strategy })),
      upgrade: z.optional(z.object({ strategy, remediation: z.optional(z.object({ strategy: text })) })),
    }),
  ),
  status: z.optional(
    z.object({
      conditions: z.nullish(z.array(condition)),
      history: z.nullish(z.array(snapshot)),
      lastAttemptedReleaseAction: text,
      installFailures: count,
      upgradeFailures: count,
    }),
  ),
});

const judgedConditions = new Set(['Ready', 'Released', 'Remediated', 'TestSuccess']);

export function releaseState(object: KubeObject): ReleaseState {
  const name = qualifiedName(object);
  const parsed = helmRelease.safeParse(object);
  if (!parsed.success) {
    const field = parsed.error.issues[0]?.path.join('.') ?? '';
    return { name, malformed: `${field} is not what helm-controller writes`, conditions: [], history: [] };
  }
  const { spec, status } = parsed.data;
  const conditions = (status?.conditions ?? []).filter(({ type }) => judgedConditions.has(type));
  const ready = conditions.find(({ type }) => type === 'Ready');
  return {
    name,
    deleting: object.metadata.deletionTimestamp ? true : undefined,
    suspended: spec?.suspend,
    installStrategy: spec?.install?.strategy?.name,
    upgradeStrategy: spec?.upgrade?.strategy?.name,
    upgradeRemediation: spec?.upgrade?.remediation?.strategy,
    installing: ready?.message?.startsWith("Running 'install' action") || undefined,
    lastAction: status?.lastAttemptedReleaseAction,
    failures: (status?.installFailures ?? 0) + (status?.upgradeFailures ?? 0) || undefined,
    conditions: conditions.map(({ type, status, reason, message, lastTransitionTime }) => ({
      type,
      status,
      reason,
      // A second remediation differs from the first in nothing else.
      since: type === 'Remediated' ? lastTransitionTime : undefined,
      cause: causeIn(reason, message),
    })),
    history: (status?.history ?? [])
      .map(({ namespace = '', name = '', version = 0, ...rest }) => ({
        release: `${namespace}/${name}`,
        version,
        ...rest,
      }))
      .sort((a, b) => b.version - a.version),
  };
}
