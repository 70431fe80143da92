import * as z from 'zod/mini';
import { causeIn } from '../../kube/flux-phrases.ts';
import { qualifiedName, type KubeObject } from '../../kube/objects.ts';

const text = z.optional(z.string());
const count = z.optional(z.number());
const strategy = z.optional(z.object({ name: text }));
const remediation = z.optional(z.object({ strategy: text }));
const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: text,
  message: text,
  lastTransitionTime: text,
});
const snapshot = z.object({ name: text, namespace: text, version: count, status: z.string(), firstDeployed: text });

const spec = z.object({
  suspend: z.optional(z.boolean()),
  install: z.optional(z.object({ strategy })),
  upgrade: z.optional(z.object({ strategy, remediation })),
});
const status = z.object({
  conditions: z.nullish(z.array(condition)),
  history: z.nullish(z.array(snapshot)),
  lastAttemptedReleaseAction: text,
  installFailures: count,
  upgradeFailures: count,
});
const helmRelease = z.object({ spec: z.optional(spec), status: z.optional(status) });

const judgedConditions = new Set(['Ready', 'Released', 'Remediated', 'TestSuccess']);

export type ReleaseState = ReturnType<typeof releaseState>;

/** What the guard judges of one version of a HelmRelease. */
export function releaseState(object: KubeObject) {
  const { data: { spec, status } = {}, error } = helmRelease.safeParse(object);
  const conditions = (status?.conditions ?? []).filter(({ type }) => judgedConditions.has(type));
  const ready = conditions.find(({ type }) => type === 'Ready');
  return {
    name: qualifiedName(object),
    /** Why the object could not be understood. Nothing of its spec or status is then known. */
    malformed: error && `${error.issues[0]?.path.join('.')} is not what helm-controller writes`,
    deleting: Boolean(object.metadata.deletionTimestamp) || undefined,
    suspended: spec?.suspend,
    installStrategy: spec?.install?.strategy?.name,
    upgradeStrategy: spec?.upgrade?.strategy?.name,
    upgradeRemediation: spec?.upgrade?.remediation?.strategy,
    installing: ready?.message?.startsWith("Running 'install' action") || undefined,
    lastAction: status?.lastAttemptedReleaseAction,
    failures: (status?.installFailures ?? 0) + (status?.upgradeFailures ?? 0) || undefined,
    conditions: conditions.map(({ message, lastTransitionTime, ...rest }) => ({
      ...rest,
      // A second remediation differs from the first in nothing else.
      since: rest.type === 'Remediated' ? lastTransitionTime : undefined,
      cause: causeIn(rest.reason, message),
    })),
    /** Newest first. */
    history: (status?.history ?? [])
      .map(({ namespace = '', name = '', version = 0, ...rest }) => ({
        release: `${namespace}/${name}`,
        version,
        ...rest,
      }))
      .sort((a, b) => b.version - a.version),
  };
}

export type Snapshot = ReleaseState['history'][number];
