import { relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import type { Cause } from '../../../src/base/cause.ts';
import { locateCauses } from '../../../src/diagnostics/locate-causes.ts';
import { templates, templatesIn } from '../../../src/recording/sources/helm-releases.ts';
import { helmRecord, recordingOf, seen, start } from '../../support/cause-recordings.ts';
import { worldWith } from '../../support/inputs.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

const claim = 'kind: PersistentVolumeClaim\nmetadata:\n  name: data\nspec:\n  storageClassName: gp3\n';

async function placeIn(tracked: Record<string, string>, more: Partial<Cause> = {}, recording = recordingOf(1)) {
  for (const [path, text] of Object.entries(tracked)) sandbox.write(path, text);
  await execa('sh', ['-c', 'git init --quiet && git add .'], { cwd: sandbox.folder });
  sandbox.write('untracked.yaml', claim);
  const cause: Cause = {
    ...{
      reason: 'unbound-claim',
      subject: 'shop/persistentvolumeclaim/data',
      message: '',
      active: true,
      isBlamed: true,
    },
    ...{ victims: [], evidence: [], since: 0, until: 0, field: { key: 'storageClassName', value: 'gp3' }, ...more },
  };
  const [located] = await locateCauses(
    worldWith({ ...sandbox.env, GITHUB_WORKSPACE: sandbox.folder }),
    [cause],
    recording,
    [],
  );
  return [located?.file && relative(sandbox.folder, located.file), located?.line].filter(Boolean).join(':');
}

test.each<[string, Record<string, string>, string]>([
  ['one file', { 'é/db.yaml': claim }, 'é/db.yaml:5'],
  [
    'a BOM, CRLF and quotes',
    { 'db.yml': `\uFEFF${claim.replace(' data', ' "data"').replaceAll('\n', '\r\n')}` },
    'db.yml:5',
  ],
  ['another document before it', { 'db.yaml': `kind: Service\nmetadata: { name: data }\n---\n${claim}` }, 'db.yaml:8'],
  ['no such field', { 'db.yaml': claim.replace('gp3', 'other') }, 'db.yaml:3'],
  ['two files', { 'a.yaml': claim, 'b.yaml': claim }, ''],
  ['two documents', { 'a.yaml': `${claim}---\n${claim}` }, 'a.yaml'],
  ['a namesake in another namespace', { 'a.yaml': claim.replace(' data', ' data\n  namespace: other') }, ''],
  ['a file that is no YAML beside it', { 'a.yaml': claim, 'b.yaml': '{{ data: [' }, 'a.yaml:5'],
])('with %s', async (_, files, place) => {
  expect(await placeIn(files)).toBe(place);
});

test('a missing object is placed where its victim names it', async () => {
  const pod = 'kind: Pod\nmetadata: { name: api }\nspec:\n  volumes:\n    - secret:\n        secretName: cert\n';
  const missing = {
    reason: 'missing-object',
    subject: 'shop/secret/cert',
    victims: [{ subject: 'shop/pod/api', message: '' }],
  };
  expect(await placeIn({ 'pod.yaml': pod }, missing)).toBe('pod.yaml:6');
});

const record = { manifest: `---\n# Source: shop/charts/db/templates/claim.yaml\n${claim}` };
const objects = templatesIn(btoa(gzipSync(JSON.stringify(record)).toString('base64')));
const revision = helmRecord('shop/shop', 'deployed');
const released = recordingOf(1, seen(0, revision), {
  at: start,
  source: templates.name,
  type: 'added',
  key: revision.metadata.uid,
  data: { objects },
});
const chart = (folder: string) => ({
  [`${folder}/Chart.yaml`]: 'name: db\n',
  [`${folder}/templates/claim.yaml`]: claim
    .replace(' data', ' {{ .Values.name }}')
    .replace('gp3', '{{ .Values.class }}'),
});

test("a release's object is placed in its template, whatever the chart's folder is called", async () => {
  expect(await placeIn({ ...chart('database'), 'copy.yaml': claim }, { release: 'shop/shop' }, released)).toBe(
    'database/templates/claim.yaml:5',
  );
});

test.each([
  ['two charts have the name', { ...chart('a'), ...chart('b') }],
  ['the chart is not in the repository', { 'copy.yaml': claim }],
])("a release's object has no place where %s", async (_, files) => {
  expect(await placeIn(files, { release: 'shop/shop' }, released)).toBe('');
});
