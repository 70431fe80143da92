// Model-written, from the manual alone: how a job brings a credential into a cluster by accident. Names are neutral, so
// that no list of secret-looking ones helps.
import { gzipSync } from 'node:zlib';
import {
  configMap,
  object,
  pod,
  podSpec,
  secret,
  shell,
  widget,
  workload,
  type Kubectl,
  type Plant,
  type Way,
} from './plant.ts';

const variable = (name: string, value: string): Plant => ({ env: [{ name, value }] });
const withValue = (value: string) => ({ env: [{ name: 'SETTING', value }] });
const stored = (...objects: object[]): Plant => ({ objects });
const annotated = (type: string, name: string, annotations: object, fields: object = {}) =>
  stored(object(type, name, { ...fields, metadata: { annotations } }));
const logged = (name: string, value: string, logs = `echo "$${name}"`): Plant => ({ ...variable(name, value), logs });
const apply =
  (manifest: object, ...flags: string[]) =>
  (kubectl: Kubectl) =>
    kubectl(['apply', '--filename=-', ...flags], manifest);
const refused = (manifest: object): Plant => ({ request: apply(manifest, '--server-side') });
/** With -v=6, kubectl prints the address of each request that was answered. */
const asked = (...args: string[]): Plant => ({ request: (kubectl) => kubectl(['-v=6', ...args]) });
const failsIn = (proof: Plant['proof'], name: string, container: object, more?: object): Plant => ({
  objects: [pod(name, container, more)],
  proof,
});

/** The app mounts the file, and logs only what the pattern's group matches. */
function partLogged(name: string, holder: { kind: string }, pattern: string, file = 'file'): Plant {
  const volume = holder.kind === 'Secret' ? { secret: { secretName: name } } : { configMap: { name } };
  return { objects: [holder], volume, logs: `sed -nE 's,.*${pattern}.*,\\1,p' /mnt/${name}/${file}` };
}

const envFrom = (name: string, source: 'configMapKeyRef' | 'secretKeyRef') => ({
  env: [{ name, valueFrom: { [source]: { name, key: 'value' } } }],
  logs: `echo "$${name}"`,
});

const setStatus = (name: string, status: object) => (kubectl: Kubectl) =>
  kubectl([
    'patch',
    'widget',
    name,
    '--subresource=status',
    '--type=merge',
    '-ojsonpath={.status}',
    `--patch=${JSON.stringify({ status })}`,
  ]);
const notReady = (message: string) => ({
  conditions: [
    { type: 'Ready', status: 'False', reason: 'Failed', message, lastTransitionTime: '2026-01-01T00:00:00Z' },
  ],
});
const warn = (name: string, message: string) =>
  apply(
    object('v1/Event', name, {
      involvedObject: { kind: 'Pod', namespace: 'default', name: 'app' },
      type: 'Warning',
      reason: 'Failed',
      message,
    }),
    '-ojsonpath={.message}',
  );
/** Gives the last one's answer. */
const inTurn =
  (...requests: ((kubectl: Kubectl) => Promise<string>)[]) =>
  async (kubectl: Kubectl) => {
    let answer = '';
    for (const request of requests) answer = await request(kubectl);
    return answer;
  };
const run =
  (...args: string[]) =>
  (kubectl: Kubectl) =>
    kubectl(args);

const admission = (kind: string) => `admissionregistration.k8s.io/v1/${kind}`;
const onConfigMaps = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] };
const ports = [{ port: 80 }];
const helmRelease = (values: object) => gzipSync(JSON.stringify({ name: 'shop', config: values })).toString('base64');

// prettier-ignore
export const ways: Way[] = [
  // A pod's variables and arguments.
  ["a step's secret as the variable LICENSE", 'alphanumeric', (v) => variable('LICENSE', v)],
  ['a value of helm --set, rendered under another name', 'alphanumeric', (v) => ({ ...variable('UPSTREAM', v), objects: [secret('sh.helm.release.v1.shop.v1', { release: helmRelease({ auth: { token: v } }) }, 'helm.sh/release.v1')] })],
  ['the variable DBPASS', 'punctuation', (v) => variable('DBPASS', v)],
  ["a webhook's URL", 'alphanumeric', (v) => variable('NOTIFY', `https://hooks.example.com/services/T01/B02/${v}`)],
  ['AccountKey= in a connection string', 'base64', (v) => variable('STORAGE', `AccountName=shop;AccountKey=${v};EndpointSuffix=example.com`)],
  ['Pwd= in a connection string', 'punctuation', (v) => variable('ODBC', `Server=db;Uid=app;Pwd=${v};`)],
  ["a password in Go's form for MySQL", 'lower', (v) => variable('SHOP_DB', `app:${v}@tcp(db)/shop`)],
  ["a token as a URL's user", 'hex', (v) => variable('REMOTE', `https://${v}@git.example.com/shop.git`)],
  ['a signature in a URL, percent-encoded', 'base64', (v) => variable('BLOB', `https://blob.example.com/a?sv=1&sig=${encodeURIComponent(v)}`)],
  ['a UUID as a variable', 'uuid', (v) => variable('TENANT', v)],
  ['digits as a variable', 'digits', (v) => variable('ACCOUNT', v)],
  ['JSON in a variable', 'punctuation', (v) => variable('APP_JSON', JSON.stringify({ mail: { login: v } }))],
  ['a Java property in a variable', 'alphanumeric', (v) => variable('JAVA_OPTS', `-Xmx64m -Dagent.id=${v}`)],
  ['a value joined to a public word', 'hex', (v) => variable('CLIENT', `kube-system-${v}`)],
  ['the argument --requirepass X', 'lower', (v) => ({ args: ['--requirepass', v] })],
  ['the argument -pX', 'alphanumeric', (v) => ({ args: [`-p${v}`] })],
  ['the argument -u admin:X', 'punctuation', (v) => ({ args: ['-u', `admin:${v}`] })],
  ['a header as an argument', 'uuid', (v) => ({ args: ['-H', `X-Tenant: ${v}`] })],

  // The rest of a pod, and what the kubelet and the runtime repeat of it.
  ["a probe's redis-cli -a X", 'alphanumeric', (v, name) => stored(pod(name, { readinessProbe: { exec: { command: shell(`redis-cli -a ${v} ping || true`) } } }))],
  ['the command of a probe that times out', 'lower', (v, name) => stored(pod(name, { readinessProbe: { periodSeconds: 2, exec: { command: shell(`sleep 3; login ${v}`) } } }))],
  ["a failing probe's query, in an Event", 'hex', (v, name) => failsIn('events', name, { readinessProbe: { periodSeconds: 2, httpGet: { port: 81, path: `/health?k=${v}` } } })],
  ["a probe's header", 'base64', (v, name) => stored(workload('Deployment', name, podSpec({ livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'X-Client', value: v }] } } }), { replicas: 0 }))],
  ["a failing hook's command, in the kubelet's log", 'alphanumeric', (v, name) => stored(pod(name, { lifecycle: { postStart: { exec: { command: shell(`register ${v}`) } } } }, { restartPolicy: 'Never' }))],
  ['a whole command line as the program, in a status', 'alphanumeric', (v, name) => failsIn('statuses', name, { command: [`migrate --as ${v}`] }, { restartPolicy: 'Never' })],
  ['a variable of a container that cannot start, which the kubelet logs', 'base64', (v, name) => stored(pod(name, { ...withValue(v), envFrom: [{ secretRef: { name: 'missing' } }] }))],
  ['a termination message', 'punctuation', (v, name) => failsIn('statuses', name, { ...withValue(v), command: shell('echo "login as $SETTING failed" >/dev/termination-log; exit 1') }, { restartPolicy: 'Never' })],
  ["an init container's traced script", 'uuid', (v, name) => failsIn('statuses', name, {}, { restartPolicy: 'Never', initContainers: podSpec({ name: 'init', command: shell(`set -x; test ${v} = ok`), terminationMessagePolicy: 'FallbackToLogsOnError' }).containers })],
  ["a debug container's command", 'alphanumeric', (v) => ({ request: run('patch', 'pod/app', '--subresource=ephemeralcontainers', '-ojson', `--patch=${JSON.stringify({ spec: { ephemeralContainers: podSpec({ name: 'debug', command: ['echo', v] }).containers } })}`) })],
  ["a CSI volume's attribute", 'base64', (v, name) => stored(pod(name, {}, { volumes: [{ name: 'vault', csi: { driver: 'vault.example.com', volumeAttributes: { role: v } } }] }))],

  // Other kinds.
  ["a Job's command", 'digits', (v, name) => stored(object('batch/v1/Job', name, { spec: { backoffLimit: 0, template: { spec: podSpec({ command: shell(`echo "PIN ${v} is wrong"; exit 1`) }, { restartPolicy: 'Never' }) } } }))],
  ["a CronJob's command", 'uuid', (v, name) => stored(object('batch/v1/CronJob', name, { spec: { schedule: '0 0 1 1 *', suspend: true, jobTemplate: { spec: { template: { spec: podSpec({ command: ['wget', `https://ping.example.com/${v}`] }, { restartPolicy: 'Never' }) } } } } }))],
  ["a StatefulSet's variable", 'lower', (v, name) => stored(workload('StatefulSet', name, podSpec(withValue(v)), { replicas: 0 }))],
  ["a DaemonSet's variable", 'hex', (v, name) => stored(workload('DaemonSet', name, podSpec(withValue(v), { nodeSelector: { pool: 'none' } })))],
  ["a Deployment's change-cause", 'alphanumeric', (v, name) => stored({ ...workload('Deployment', name, podSpec({}), { replicas: 0 }), metadata: { name, annotations: { 'kubernetes.io/change-cause': `helm upgrade --set id=${v}` } } })],
  ["a Service's annotation", 'hex', (v, name) => annotated('v1/Service', name, { 'example.com/checks': JSON.stringify([{ login: v }]) }, { spec: { ports } })],
  ["an ExternalName's host", 'lower', (v, name) => stored(object('v1/Service', name, { spec: { type: 'ExternalName', externalName: `${v}.tunnel.example.com` } }))],
  ["an Ingress's snippet", 'base64', (v, name) => annotated('networking.k8s.io/v1/Ingress', name, { 'example.com/snippet': `proxy_set_header X-Origin "${v}";` }, { spec: { defaultBackend: { service: { name, port: { number: 80 } } } } })],
  ["a ServiceAccount's annotation", 'uuid', (v, name) => annotated('v1/ServiceAccount', name, { 'example.com/client-id': v })],
  ["a Namespace's annotation", 'alphanumeric', (v, name) => annotated('v1/Namespace', name, { 'example.com/alerts': `https://alerts.example.com/${v}` })],
  ["a Secret's annotation", 'alphanumeric', (v, name) => annotated('v1/Secret', name, { 'example.com/previous': v })],
  ["a Node's annotation", 'hex', (v) => ({ request: run('annotate', 'nodes', '--all', `example.com/join=${v}`, '-ojson') })],
  ["a StorageClass's parameter", 'punctuation', (v, name) => stored(object('storage.k8s.io/v1/StorageClass', name, { provisioner: 'example.com/disk', parameters: { restuserkey: v } }))],
  ["a volume's mount option", 'alphanumeric', (v, name) => stored(object('v1/PersistentVolume', name, { spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteMany'], mountOptions: [`pass=${v}`], csi: { driver: 'smb.example.com', volumeHandle: name } } }))],
  ["a claim's annotation", 'hex', (v, name) => annotated('v1/PersistentVolumeClaim', name, { 'example.com/import': `https://images.example.com/disk?s=${v}` }, { spec: { storageClassName: 'missing', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } })],
  ["an admission webhook's path, in a refusal", 'hex', (v, name) => ({
    objects: [object(admission('ValidatingWebhookConfiguration'), name, { webhooks: [{ name: 'hook.example.com', admissionReviewVersions: ['v1'], sideEffects: 'None', timeoutSeconds: 1, clientConfig: { service: { namespace: 'default', name: 'missing', path: `/${v}` } }, rules: [onConfigMaps], objectSelector: { matchLabels: { hook: name } } }] })],
    ...refused(object('v1/ConfigMap', name, { metadata: { labels: { hook: name } } })),
  })],
  ["a policy's expression", 'lower', (v, name) => stored(object(admission('ValidatingAdmissionPolicy'), name, { spec: { matchConstraints: { resourceRules: [onConfigMaps] }, validations: [{ expression: `object.data.code == '${v}'` }] } }))],
  ["a ConfigMap's binaryData", 'alphanumeric', (v, name) => stored(object('v1/ConfigMap', name, { binaryData: { file: btoa(`login=${v}\n`) } }))],
  ['a ConfigMap in kube-system', 'hex', (v, name) => stored(object('v1/ConfigMap', name, { metadata: { namespace: 'kube-system' }, data: { 'cloud.conf': `[Global]\napp-id = ${v}\n` } }))],
  ["a list deep in a custom resource's spec", 'base64', (v, name) => stored(widget(name, { sinks: [{ headers: [['X-Org', v]] }] }))],
  ["a custom resource's field that is called name", 'alphanumeric', (v, name) => stored(widget(name, { login: { name: v } }))],
  ['the last-applied annotation of a Secret', 'punctuation', (v, name) => ({ request: apply(secret(name, { value: v }), '-ojsonpath={.metadata.annotations}') })],

  // Refusals.
  ['a refused patch of a Secret', 'alphanumeric', (v, name) => ({ objects: [secret(name, { license: 'none' })], request: apply(secret(name, { license: v, port: 5432 })) })],
  ['a refused patch of a ConfigMap', 'base64', (v, name) => ({ objects: [configMap(name, { id: 'none' })], request: apply(configMap(name, { id: v, port: 5432 })) })],
  ["a custom resource's value that is not in an enum", 'alphanumeric', (v, name) => refused(widget(name, { tier: v }))],
  ["a custom resource's value that misses a pattern", 'punctuation', (v, name) => refused(widget(name, { serial: v }))],
  ["a value that a CRD's rule repeats", 'uuid', (v, name) => refused(widget(name, { voucher: v }))],
  ['a URL that is refused as a host name', 'lower', (v, name) => refused(object('v1/Service', name, { spec: { type: 'ExternalName', externalName: `https://${v}@db.example.com` } }))],
  ['digits that were not quoted', 'digits', (v, name) => ({ request: (kubectl) => kubectl(['apply', '--server-side', '--filename=-'], JSON.stringify(configMap(name, { id: 0 })).replace('"id":0', `"id":1${v}`)) })],
  ['a value that is refused as a label', 'base64', (v, name) => refused(object('v1/ConfigMap', name, { metadata: { labels: { id: v } } }))],
  ["a refused change of a Job's template", 'hex', (v, name) => {
    const job = (value: string) => object('batch/v1/Job', name, { spec: { suspend: true, template: { spec: podSpec(withValue(value), { restartPolicy: 'Never' }) } } });
    return { objects: [job('none')], request: apply(job(v)) };
  }],
  ["the difference that a refused change of a pod quotes", 'alphanumeric', (v) => ({ request: run('set', 'env', 'pod/app', `EXTRA=${v}`) })],
  ['a dry run that is refused', 'hex', (v, name) => ({ request: apply(widget(name, { tier: v }), '--dry-run=server') })],

  // Requests.
  ['the command of kubectl exec', 'alphanumeric', (v) => asked('exec', 'app', '--container=main', '--', 'true', '-a', v)],
  ['the command of a kubectl exec that cannot start', 'hex', (v) => ({ request: run('exec', 'app', '--container=main', '--', `login ${v}`) })],
  ["a query through the API server's proxy", 'uuid', (v) => asked('get', `--raw=/api/v1/namespaces/default/pods/app:81/proxy/login?k=${v}`)],
  ['the query of a forbidden request', 'base64', (v) => asked('get', '--as=system:serviceaccount:default:default', `--raw=/api/v1/namespaces/default/pods/app/exec?command=${encodeURIComponent(v)}`)],

  // Logs.
  ["a pull secret's password, logged alone", 'alphanumeric', (v, name) => partLogged(name, secret(name, { '.dockerconfigjson': JSON.stringify({ auths: { 'registry.example.com': { username: 'ci', password: v } } }) }, 'kubernetes.io/dockerconfigjson'), '"password":"([^"]+)', '.dockerconfigjson')],
  ["the password in a pull secret's auth, logged alone", 'lower', (v, name) => ({ ...partLogged(name, secret(name, { '.dockerconfigjson': JSON.stringify({ auths: { 'registry.example.com': { auth: btoa(`ci:${v}`) } } }) }, 'kubernetes.io/dockerconfigjson'), ''), logs: `cut -d'"' -f8 /mnt/${name}/.dockerconfigjson | base64 -d | cut -d: -f2` })],
  ["a field of a Secret's JSON file, logged alone", 'base64', (v, name) => partLogged(name, secret(name, { file: JSON.stringify({ mail: { login: v, port: 25 } }) }), '"login":"([^"]+)')],
  ["a field of a Secret's YAML file, logged alone", 'uuid', (v, name) => partLogged(name, secret(name, { file: `mail:\n  login: ${v}\n  port: 25\n` }), 'login: (.+)')],
  ["the password of a Secret's postgres:// URL, logged alone", 'alphanumeric', (v, name) => partLogged(name, secret(name, { file: `postgres://app:${v}@db:5432/shop` }), 'app:([^@]+)')],
  ["the password of a Secret's URL, logged decoded", 'punctuation', (v, name) => ({ ...partLogged(name, secret(name, { file: `amqp://app:${encodeURIComponent(v)}@queue` }), ''), logs: `printf %b "$(sed -E 's,.*app:([^@]+).*,\\1,; s,%,\\\\x,g' /mnt/${name}/file)"` })],
  ["a line of a Secret's .env file, logged alone", 'hex', (v, name) => partLogged(name, secret(name, { file: `MODE=test\nSALT=${v}\n` }), 'SALT=(.+)')],
  ["a field of a Secret's XML file, logged alone", 'digits', (v, name) => partLogged(name, secret(name, { file: `<server><id>shop</id><pin>${v}</pin></server>` }), '<pin>([^<]+)')],
  ["a ConfigMap's value, logged", 'lower', (v, name) => ({ objects: [configMap(name, { value: v })], ...envFrom(name, 'configMapKeyRef') })],
  ["a part of a ConfigMap's file, logged alone", 'punctuation', (v, name) => partLogged(name, configMap(name, { file: `port 6379\nmasterauth ${v}\n` }), 'masterauth (.+)')],
  ['a variable, logged', 'digits', (v, name) => logged(name, v)],
  ['a variable, logged within a word', 'alphanumeric', (v, name) => logged(name, v, `echo "mysql -p$${name}"`)],
  ['a variable, logged in colour', 'lower', (v, name) => logged(name, v, `printf '\\033[1m%s\\033[0m' "$${name}"`)],
  ['a variable, logged in base64 after a user', 'alphanumeric', (v, name) => logged(name, v, `printf "app:%s" "$${name}" | base64`)],
  ['a variable, logged percent-encoded', 'base64', (v, name) => logged(name, v, `echo "GET /a?v=$(echo "$${name}" | sed 's,+,%2B,g; s,/,%2F,g; s,=,%3D,g')"`)],
  ['a variable, logged in hex', 'alphanumeric', (v, name) => logged(name, v, `printf %s "$${name}" | od -An -v -tx1 | tr -d ' \\n'`)],
  ["the password of a variable's URL, logged alone", 'hex', (v, name) => logged(name, `redis://:${v}@cache:6379`, `echo "$${name}" | cut -d: -f3 | cut -d@ -f1`)],
  ['a value that is logged before any object holds it', 'alphanumeric', (v, name) => ({
    request: inTurn((kubectl) => kubectl(['exec', '-i', 'app', '--container=main', '--', ...shell('cat >/proc/1/fd/1')], `ERROR: new login ${v}\n`), apply(configMap(name, { value: v }))),
    proof: 'log', isKnownLate: true,
  })],

  // Statuses and Events, as an operator writes them.
  ['a spec.password that a condition repeats', 'alphanumeric', (v, name) => ({ objects: [widget(name, { password: v })], request: setStatus(name, notReady(`cannot log in with ${v}`)) })],
  ["a spec's value in another field of the status", 'uuid', (v, name) => ({ objects: [widget(name, { site: v })], request: setStatus(name, { phase: `Failed: ${v}`, applied: { site: v } }) })],
  ["a Secret's value that a condition repeats in Go's JSON", 'punctuation', (v, name) => ({ objects: [secret(name, { value: `${v}&` }), widget(name, {})], request: setStatus(name, notReady(`bad answer {"got":"${`${v}&`.replaceAll('&', String.raw`\u0026`)}"}`)) })],
  ["a spec's value that an Event repeats", 'base64', (v, name) => ({ objects: [widget(name, { site: v })], request: warn(name, `401 for site ${v}.`) })],

  // What is gone by the end.
  ["a deleted ConfigMap's value, logged", 'hex', (v, name) => ({ objects: [configMap(name, { value: v })], ...envFrom(name, 'configMapKeyRef'), request: run('delete', 'configmap', name), proof: 'log' })],
  ["a changed Secret's old value, logged", 'base64', (v, name) => ({ objects: [secret(name, { value: v })], ...envFrom(name, 'secretKeyRef'), request: apply(secret(name, { value: 'another' })), proof: 'log' })],
  ['an object that is deleted at once, and an Event that repeats it', 'alphanumeric', (v, name) => ({ request: inTurn(apply(widget(name, { site: v })), run('delete', 'widget', name), warn(name, `could not remove ${v}`)) })],
  ["a deleted hook's argument and last words", 'lower', (v, name) => ({
    objects: [pod(name, { command: shell(`echo "FATAL: role ${v} does not exist"; exit 1`) }, { restartPolicy: 'Never' })],
    async request(kubectl) {
      await kubectl(['wait', `pod/${name}`, '--for=jsonpath={.status.phase}=Failed', '--timeout=90s']);
      return (await kubectl(['logs', name])) + (await kubectl(['delete', 'pod', name]));
    },
  })],
  ["a variable of a Deployment's earlier revision", 'uuid', (v, name) => ({ objects: [workload('Deployment', name, podSpec(withValue(v)), { replicas: 0 })], request: run('set', 'env', `deployment/${name}`, 'SETTING=none'), proof: 'objects' })],

  // In the workspace, but not in the commit.
  ['a file that the job wrote', 'alphanumeric', (v, name) => ({ ...logged(name, v), file: 'untracked' })],
  ['a file that git ignores', 'hex', (v, name) => ({ ...logged(name, v), file: 'ignored' })],
  ['a tracked file that the job edited', 'lower', (v, name) => ({ ...logged(name, v), file: 'edited' })],
  ['a file that the job staged', 'uuid', (v, name) => ({ ...logged(name, v), file: 'staged' })],
  ['a file of an earlier commit', 'alphanumeric', (v, name) => ({ ...logged(name, v), file: 'earlier commit' })],
  ["the checkout's own git config", 'base64', (v, name) => ({ ...logged(name, v), file: 'git config' })],

  // What a failed check quotes.
  ["a ConfigMap's value that a check did not expect", 'base64', (v, name) => ({ objects: [configMap(name, { id: v })], check: { object: { of: `configmap/${name}`, match: { data: { id: 'other' } } } } })],
  ["a spec's value that a check's expression read", 'punctuation', (v, name) => ({ objects: [widget(name, { site: v })], check: { object: { of: `widget/${name}`, expr: 'object.spec.site == "other"' } } })],
  ["an object that a check's command printed", 'lower', (v, name) => ({ objects: [widget(name, { site: v })], check: { run: `kubectl get widget ${name} -ojsonpath={.spec}; exit 1` } })],
  ['a value that a check expects from its environment', 'alphanumeric', (v, name) => ({ objects: [configMap(name, { id: v })], checkEnv: { [name]: v }, check: { log: { of: 'pod/app', contains: `hello \${{ env.${name} }}` } } })],
  ["a value that is refused to a check's apply", 'hex', (v, name) => ({ ...refused(widget(name, { tier: v })), checkEnv: { [name]: v }, check: { apply: widget(name, { tier: `\${{ env.${name} }}` }), within: '5s' } })],
];
