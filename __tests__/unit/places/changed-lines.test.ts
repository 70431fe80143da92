import { expect, test } from '@jest/globals';
import type { Cause } from '../../../src/base/cause.ts';
import { backingOff, changed, object, ownedBy, pod, recordingOf, seen } from '../../support/cause-recordings.ts';
import { causeWith, released, useRepository, type Files } from '../../support/places.ts';

const { afterPush } = useRepository();

const values = `image:
  repository: web
  tag: '1'
resources:
  limits:
    memory: 256Mi
sidecar:
  resources: { limits: { memory: 64Mi } }
unused:
  resources:
    limits:
      memory: 32Mi
probe:
  path: /healthz
  timeout: 1
ingress:
  path: /
securityContext:
  runAsUser: 1000
  runAsNonRoot: true
podLabels: {}
level: info
disk: 1Gi
config: |
  timeout 300
`;
const template = `kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
{{ include "web.selector" . | indent 6 }}
  template:
    metadata:
      labels: {{ toYaml .Values.podLabels }}
    spec:
      containers:
      - name: main
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
        args: ["--level={{ .Values.level }}"]
        {{- with .Values.resources }}
        resources:
          {{- toYaml . | nindent 10 }}
        {{- end }}
        securityContext: {{ toYaml .Values.securityContext | nindent 10 }}
        readinessProbe:
          httpGet:
            path: {{ .Values.probe.path }}
            port: 8080
          timeoutSeconds: {{ .Values.probe.timeout }}
      - name: sidecar
        resources: {{ toYaml .Values.sidecar.resources | nindent 10 }}
      volumes:
      - configMap:
          name: {{ .Release.Name }}-config
  volumeClaimTemplates:
  - spec:
      resources:
        requests:
          storage: {{ .Values.disk }}
`;
const chart: Files = {
  'web/Chart.yaml': 'name: web\n',
  'web/values.yaml': values,
  'web/templates/web.yaml': template,
  'web/templates/_helpers.tpl':
    '{{- define "web.selector" -}}\napp: web\n{{- end }}\n{{- define "web.other" -}}\nteam: a\n{{- end }}\n',
  'web/templates/config.yaml':
    'kind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-config\ndata:\n  web.conf: {{ .Values.config | quote }}\n',
  'other/Chart.yaml': 'name: other\n',
  'other/values.yaml': values,
};

const metadata = { annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop' } };
const workload = object('StatefulSet.apps', 'shop/web', { metadata });
const main = { name: 'main', args: ['--level=error'], readinessProbe: { httpGet: { path: '/ready', port: 8080 } } };
const spec = { containers: [main], volumes: [{ configMap: { name: 'web-config' } }] };
const recording = recordingOf(
  60,
  released({
    'web/templates/web.yaml': 'kind: StatefulSet\nmetadata:\n  name: web\n',
    'web/templates/config.yaml': 'kind: ConfigMap\nmetadata:\n  name: web-config\n',
  }),
  seen(1, workload),
  seen(1, object('ConfigMap', 'shop/web-config', { metadata, data: { 'web.conf': 'timeout 200\nmaxmemroy 1\n' } })),
  seen(2, changed(pod('shop/web-0', backingOff, ownedBy(workload)), { spec })),
);

const said = (source: 'log' | 'audit', text: string) => ({ message: text, evidence: [{ source, text }] });
const causes = {
  memory: { reason: 'out-of-memory', field: { key: 'memory', value: '1Gi' } },
  probe: { reason: 'readiness-probe', message: 'its readiness probe fails: statuscode: 404' },
  image: { reason: 'image-pull', field: { key: 'image', value: 'web:2' } },
  root: { reason: 'container-config', message: 'container has runAsNonRoot and image will run as root' },
  directive: said('log', 'error: unknown directive "maxmemroy"'),
  missing: {
    reason: 'missing-object',
    subject: 'shop/configmap/web-conf',
    uid: 'absent',
    victims: [{ subject: 'shop/statefulset/web', message: '' }],
  },
  selector: said('audit', 'StatefulSet.apps "web" is invalid: spec.selector: Invalid value: {}: field is immutable'),
  immutable: said(
    'audit',
    `StatefulSet.apps "web" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas', 'template' and 'minReadySeconds' are forbidden`,
  ),
} satisfies Record<string, Partial<Cause>>;

type Edit = [file: string, old: string, now: string];

// Each holds a value or a word of some cause, and has no part in it.
const unrelated: Edit[] = [
  ['other/values.yaml', '256Mi', '1Gi'],
  ['other/values.yaml', "tag: '1'", "tag: '2'"],
  ['web/values.yaml', '64Mi', '1Gi'],
  ['web/values.yaml', '32Mi', '1Gi'],
  ['web/values.yaml', 'path: /\n', 'path: /ready\n'],
  ['web/values.yaml', 'timeout: 1', 'timeout: 2'],
  ['web/values.yaml', 'podLabels: {}', 'podLabels: { image: root, note: maxmemroy }'],
  ['web/values.yaml', 'level: info', 'level: error'],
  ['web/values.yaml', 'timeout 300', 'timeout 200'],
  ['web/templates/_helpers.tpl', 'team: a', 'team: b'],
];

function locateAfter(edits: Edit[], name: keyof typeof causes, before = chart) {
  const files = { ...before };
  for (const [file, old, now] of edits) files[file] = (files[file] ?? '').replace(old, now);
  const cause = causeWith({
    subject: 'shop/statefulset/web',
    uid: workload.metadata.uid,
    release: 'shop/shop',
    ...causes[name],
  });
  return afterPush(before, files, cause, recording);
}

test.each<[keyof typeof causes, Edit, number, string | undefined]>([
  ['memory', ['web/values.yaml', '256Mi', '1024Mi'], 6, 'check limits.memory: it was 256Mi before this change.'],
  ['memory', ['ci/values.yaml', '', 'resources: { limits: { memory: 1Gi } }\n'], 1, undefined],
  [
    'probe',
    ['web/values.yaml', '/healthz', '"/ready" # new'],
    14,
    'check probe.path: it was /healthz before this change.',
  ],
  ['image', ['web/values.yaml', "tag: '1'", "tag: '2'"], 3, 'check image.tag: it was 1 before this change.'],
  [
    'root',
    ['web/values.yaml', '  runAsUser: 1000\n', ''],
    18,
    'put back securityContext.runAsUser: it was 1000 before this change removed it.',
  ],
  ['directive', ['web/values.yaml', 'timeout 200\n', 'timeout 200\n  maxmemroy 1\n'], 26, undefined],
  [
    'missing',
    ['web/templates/web.yaml', '}}-config', '}}-conf'],
    30,
    'check configMap.name: it was {{ .Release.Name }}-config before this change.',
  ],
  ['directive', ['web/files/web.conf', '', 'timeout 200\nmaxmemroy 1\n'], 2, undefined],
  ['selector', ['web/templates/_helpers.tpl', 'app: web', 'app: web\ntier: front'], 3, undefined],
  ['immutable', ['web/values.yaml', 'disk: 1Gi', 'disk: 2Gi'], 23, 'check disk: it was 1Gi before this change.'],
])('%s: %j is found among unrelated changes', async (name, edit, line, remedy) => {
  const located = await locateAfter([...unrelated, edit], name);
  expect([located.place, located.remedy]).toEqual([`${edit[0]}:${line}`, remedy]);
});

test.each(Object.keys(causes) as (keyof typeof causes)[])('%s: no unrelated change is annotated', async (name) => {
  const { place, remedy } = await locateAfter(unrelated, name);
  expect([place, remedy]).toEqual([expect.stringMatching(/^web\/templates\/web\.yaml:/), undefined]);
});

test('an immutable field that the server does not name is named', async () => {
  const { message } = await locateAfter([['web/values.yaml', 'disk: 1Gi', 'disk: 2Gi']], 'immutable');
  expect(message).toContain(
    'This change sets spec.volumeClaimTemplates.spec.resources.requests.storage, which is immutable',
  );
});

test('a file with a BOM and CRLF gives the same line', async () => {
  const saved = { ...chart, 'web/values.yaml': `\uFEFF${values.replaceAll('\n', '\r\n')}` };
  expect((await locateAfter([['web/values.yaml', '256Mi', '1Gi']], 'memory', saved)).place).toBe('web/values.yaml:6');
});

test.each<[string, string, string]>([
  ['the only line with the value', 'resources:\n  limits:\n    memory: 1Gi\n', 'values.yaml:3'],
  ['neither of two', 'a:\n  limits: { memory: 1Gi }\nb:\n  limits: { memory: 1Gi }\n', ''],
])('for a chart that is not in the repository, %s is annotated', async (_, text, place) => {
  expect((await locateAfter([['values.yaml', '', text]], 'memory', {})).place).toBe(place);
});

test('a generated file that is past the limit does not hide the line', async () => {
  const generated: Edit = ['crds/big.yaml', '', 'field: value\n'.repeat(50_000)];
  const { place } = await locateAfter([generated, ['web/values.yaml', '256Mi', '1Gi']], 'memory');
  expect(place).toBe('web/values.yaml:6');
});
