import { dirname } from 'node:path';
import { resultsFile } from '../report/results.ts';
import type { Session } from '../session/session.ts';

export interface Output {
  description: string;
  /** The variable that it is exported as too. */
  variable?: string;
  of: (session: Session) => string | undefined;
}

// With only TLS switched on, that is the registry.
const mainRegistry = ({ registry }: Session) => (registry?.http ?? registry?.tls)?.address;

/** The one list that action.yml, the exports and the manual's table are made from. */
export const outputs: Record<string, Output> = {
  kubeconfig: {
    description: "The kubeconfig that has the cluster's context.",
    variable: 'KUBECONFIG',
    of: ({ exported }) => exported?.kubeconfig,
  },
  cluster_name: {
    description: "The cluster's name, so that plain `kind load` works.",
    variable: 'KIND_CLUSTER_NAME',
    of: ({ clusterName, state }) => (state === 'preparing' ? undefined : clusterName),
  },
  registry: {
    description: "`localhost:PORT`: the same name for `docker push` and for a pod's `image:`.",
    variable: 'KINDGUARD_REGISTRY',
    of: mainRegistry,
  },
  LOCAL_REGISTRY: { description: "The same as `registry`, under helm/kind-action's name.", of: mainRegistry },
  registry_tls: {
    description: 'The same, over TLS.',
    variable: 'KINDGUARD_REGISTRY_TLS',
    of: ({ registry }) => registry?.tls?.address,
  },
  registry_ca: {
    description: "The path of the throwaway CA's certificate.",
    variable: 'KINDGUARD_REGISTRY_CA',
    of: ({ registry }) => registry?.tls?.ca,
  },
  registry_service: {
    description: '`NAME.NAMESPACE.svc.cluster.local:PORT`, for code in pods.',
    of: ({ registry }) => registry?.http?.service,
  },
  registry_tls_service: { description: 'The same, over TLS.', of: ({ registry }) => registry?.tls?.service },
  results: {
    description: 'The path of the findings so far as JSON, with JUnit in `results.xml` beside it.',
    of: resultsFile,
  },
};

/** Once a cluster is there, a variable that it has no value for is empty, so that none of another cluster lingers. */
export function exportsOf(session: Session): Record<string, string> {
  if (!session.exported) return {};
  return Object.fromEntries(
    Object.values(outputs).flatMap(({ variable, of }) => (variable ? [[variable, of(session) ?? '']] : [])),
  );
}

export const pathFolders = (tools: Session['tools']): string[] =>
  Object.values(tools ?? {}).map((path) => dirname(path));
