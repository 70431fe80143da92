import * as z from 'zod/mini';
import { ApiError, type Api } from '../../kube/api.ts';
import { qualifiedName, type KubeObject } from '../../kube/objects.ts';
import { watchedSource } from '../../recording/watched-source.ts';
import { causeIn } from '../../kube/flux-phrases.ts';

export interface ReleaseCondition {
  type: string;
  status: string;
  reason?: string;
  since?: string;
  cause?: string;
}

export interface Snapshot {
  /** The Helm release, as `namespace/name`. */
  release: string;
  version: number;
  status: string;
  firstDeployed?: string;
}

/** A HelmRelease at one moment. It holds no values, and no message, which may quote them. */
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

export const helmReleases = watchedSource({
  name: 'helmreleases',
  async locate(api, signal) {
    const apiVersion = await servedFluxVersion(api, signal);
    return apiVersion && `/apis/${apiVersion}/helmreleases`;
  },
  digest: releaseState,
});

/** Asks discovery, which every user may read, and not for the CRD itself. */
export async function servedFluxVersion(api: Api, signal: AbortSignal): Promise<string | undefined> {
  try {
    const group = await api.get<{ preferredVersion: { groupVersion: string } }>('/apis/helm.toolkit.fluxcd.io', {
      signal,
    });
    return group.preferredVersion.groupVersion;
  } catch (error) {
    if (error instanceof ApiError && error.code === 404) return undefined;
    throw error;
  }
}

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
