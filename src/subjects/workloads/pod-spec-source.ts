import type { V1Container, V1Probe } from '@kubernetes/client-node';
import { looksSecret } from '../../credentials/redaction.ts';
import type { Json } from '../../kube/objects.ts';
import { podsPath, type Pod } from '../../kube/pods.ts';
import type { Scope } from '../../recording/source.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { withoutLogins } from '../logs/hosts.ts';

type Container = Json<V1Container>;

export interface ContainerSpec {
  name: string;
  isInit?: boolean;
  image?: string;
  pullPolicy?: string;
  requests?: Record<string, string>;
  memoryLimit?: string;
  ports?: { name?: string; port: number }[];
  /** What each probe asks, such as `GET /readyz on port 8080`. */
  probes: { Liveness?: string; Readiness?: string; Startup?: string };
}

/** What a pod asks for and refers to. It holds no command and no value of a variable. */
export interface PodSpec {
  labels?: Record<string, string>;
  serviceAccount?: string;
  restartPolicy?: string;
  nodeSelector?: Record<string, string>;
  schedulerName?: string;
  claims: string[];
  /** What looks like an address among its variables and arguments. */
  hosts: string[];
  containers: ContainerSpec[];
}

/** Apart from the pods' states, which change far more often and are all that the guard needs. */
export const podSpecs = explainingSource('pod-specs', podsPath(), podSpec, { title: "the pods' specs" });

export function podSpec({ metadata, spec }: Pod, { filter }: Pick<Scope, 'filter'>): PodSpec {
  const { initContainers = [], containers = [], volumes = [] } = spec ?? {};
  const all = [...initContainers, ...containers];
  return {
    labels: metadata.labels,
    serviceAccount: spec?.serviceAccountName,
    restartPolicy: spec?.restartPolicy,
    nodeSelector: spec?.nodeSelector,
    schedulerName: spec?.schedulerName,
    claims: volumes.flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
      ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
    ),
    hosts: [...new Set(all.flatMap((container) => hostsIn(container, filter)))].slice(0, 20),
    containers: all.map((container, index) => ({
      name: container.name,
      // One that is always restarted is a sidecar.
      isInit: (index < initContainers.length && !container.restartPolicy) || undefined,
      image: container.image,
      pullPolicy: container.imagePullPolicy,
      requests: container.resources?.requests,
      memoryLimit: container.resources?.limits?.memory,
      ports: container.ports?.map(({ name, containerPort }) => ({ name, port: containerPort })),
      probes: {
        Liveness: probeText(container.livenessProbe),
        Readiness: probeText(container.readinessProbe),
        Startup: probeText(container.startupProbe),
      },
    })),
  };
}

function probeText(probe?: Json<V1Probe>): string | undefined {
  const { httpGet, tcpSocket, grpc } = probe ?? {};
  if (httpGet) return `GET ${(httpGet.path ?? '/').replace(/\?.*/, '')} on port ${String(httpGet.port)}`;
  const port = (tcpSocket ?? grpc)?.port;
  return port === undefined ? undefined : `port ${String(port)}`;
}

const host = String.raw`[a-z][a-z\d-]{0,62}(?:\.[a-z\d-]{1,63}){0,6}`;

// After `://`; with a port, as in `db:5432` or `nc -z db 5432`; or a Service's long name.
const address = new RegExp(
  String.raw`://(${host}(?::\d{1,5})?)|(?<![\w./:-])(${host}[: ]\d{2,5}|${host}\.svc)(?![\w@-])`,
  'g',
);

function hostsIn({ env = [], command = [], args = [] }: Container, filter: Scope['filter']): string[] {
  const variables = env.filter(({ name }) => !looksSecret(name));
  const texts = [...variables.map(({ value = '' }) => value), [...command, ...args].join(' ')];
  return [
    ...variables.flatMap(({ name, value = '' }) =>
      /HOST|ADDR|SERVER|SERVICE/i.test(name) && new RegExp(`^${host}$`).test(value) ? value : [],
    ),
    ...texts.flatMap((text) =>
      [...withoutLogins(filter(text).slice(0, 10_000)).matchAll(address)].map(([, a, b = '']) =>
        (a ?? b).replace(' ', ':'),
      ),
    ),
  ];
}
