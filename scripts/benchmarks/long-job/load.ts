import { hash } from 'node:crypto';
import { sourceOfKind, type SourceEntry } from '../../../src/recording/entry.ts';
import type { Request } from '../../../src/recording/sources/audit-event.ts';

const range = (length: number) => Array.from({ length }, (_, index) => index);
const uidOf = (name: string) => hash('md5', name).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

const kinds = {
  Namespace: 'namespaces',
  Widget: 'widgets.example.com',
  ConfigMap: 'configmaps',
  Deployment: 'deployments.apps',
  Pod: 'pods',
  Event: 'events',
};
type Kind = keyof typeof kinds;

const podSpec = {
  nodeName: 'worker',
  restartPolicy: 'Always',
  containers: [
    {
      name: 'main',
      image: 'localhost:5001/shop:e2e',
      args: ['--leader-elect=true', '--metrics-bind-address=:8443'],
      env: [{ name: 'DATABASE', value: 'postgres://db.shop.svc:5432/orders' }],
      resources: { limits: { cpu: '500m', memory: '128Mi' } },
      readinessProbe: { httpGet: { path: '/readyz', port: 8081 }, periodSeconds: 10 },
    },
  ],
};

/**
 * One second of an operator's suite: 20 pods log 50 lines each, 25 of 200 lasting objects are written, and 25 more
 * writes make a small application and delete an earlier one. With `crashes`, a pod fails.
 */
export function entriesOfSecond(start: number, second: number, crashes: boolean): SourceEntry[] {
  const entries: SourceEntry[] = [];
  const requests: Request[] = [];
  let at = start + second * 1000;
  const time = new Date(at).toISOString().replace(/\.\d+/, '');

  function write(kind: Kind, name: string, fields?: object): void {
    const [source, uid] = [sourceOfKind(kinds[kind]), uidOf(kind + name)];
    const namespace = kind === 'Namespace' ? undefined : 'shop';
    const metadata = { name, namespace, uid, resourceVersion: String(++at), labels: { app: name } };
    const [resource = '', ...group] = kinds[kind].split('.');
    const data = { apiVersion: [group.join('.'), 'v1'].filter(Boolean).join('/'), kind, metadata, ...fields };
    entries.push(fields ? { at, source, type: 'seen', key: uid, data } : { at, source, type: 'gone', key: uid });
    requests.push({
      at,
      verb: fields ? 'patch' : 'delete',
      group: group.join('.'),
      resource,
      namespace,
      name,
      code: 200,
    });
  }
  const conditions = (type: string, isTrue: boolean, message?: string) => [
    { type, status: isTrue ? 'True' : 'False', reason: 'Reconciled', lastTransitionTime: time, message },
  ];
  function writePod(name: string, state: object, more = {}): void {
    const ready = 'running' in state;
    const container = {
      name: 'main',
      ready,
      restartCount: 0,
      containerID: `containerd://${hash('sha256', name)}`,
      state,
    };
    const status = {
      phase: 'Running',
      conditions: conditions('Ready', ready),
      containerStatuses: [{ ...container, ...more }],
    };
    write('Pod', name, { spec: podSpec, status });
  }
  const running = { running: { startedAt: time } };

  if (second === 0) write('Namespace', 'shop', {});
  if (second === 0) for (const pod of range(20)) writePod(`manager-${pod}`, running);
  for (const index of range(25)) {
    const status = { conditions: conditions('Ready', true, `order ${second} was reconciled`) };
    write('Widget', `lasting-${(second * 25 + index) % 200}`, { spec: { size: second }, status });
  }
  const name = `app-${second}`;
  write('ConfigMap', name, { data: { license: hash('sha1', name), mode: 'fast' } });
  for (const step of range(5)) {
    const isReady = step === 4;
    write('Widget', name, { spec: { size: 1 }, status: { conditions: conditions('Ready', isReady, `step ${step}`) } });
    const status = {
      replicas: 1,
      readyReplicas: Number(isReady),
      conditions: conditions('Available', isReady, `step ${step}`),
    };
    write('Deployment', name, { spec: { replicas: 1, template: { spec: podSpec } }, status });
    writePod(name, isReady ? running : { waiting: { reason: 'ContainerCreating', message: `step ${step}` } });
    const involvedObject = { kind: 'Pod', namespace: 'shop', name, uid: uidOf(`Pod${name}`) };
    write('Event', `${name}.${step}`, {
      involvedObject,
      type: 'Normal',
      reason: 'Started',
      message: 'Started container main',
      lastTimestamp: time,
    });
  }
  if (second >= 10)
    for (const kind of ['Widget', 'ConfigMap', 'Deployment', 'Pod'] as const) write(kind, `app-${second - 10}`);
  if (crashes) {
    const lastState = { terminated: { exitCode: 1, reason: 'Error', startedAt: time, finishedAt: time } };
    writePod('broken', { waiting: { reason: 'CrashLoopBackOff' } }, { restartCount: 3, lastState });
  }

  const by = { user: 'system:serviceaccount:shop:manager', program: 'manager', podUid: uidOf('Podmanager-0') };
  entries.push({ at, source: 'requests', type: 'added', key: by.user, data: { by, requests } });
  for (const pod of range(20)) {
    const uid = uidOf(`Podmanager-${pod}`);
    const lines = range(50).map((line) => {
      const said =
        line % 10 === 0
          ? { level: 'error', msg: `order ${second * 50 + line} has failed` }
          : { level: 'info', msg: 'Reconcile successful' };
      const about = {
        namespace: 'shop',
        name: `lasting-${(second + line * 4) % 200}`,
        reconcileID: uidOf(`${at} ${pod} ${line}`),
      };
      return JSON.stringify({ ts: time, ...said, ...about });
    });
    const data = { uid, container: 'main', run: 0, lines, times: lines.map((_, line) => at + line * 18) };
    entries.push({ at, source: 'logs', type: 'added', key: `${uid}/main/0`, data });
  }
  return entries;
}
