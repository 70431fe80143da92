import { expect, test } from '@jest/globals';
import type { Cause } from '../../../src/base/cause.ts';
import { recordingOf } from '../../support/cause-recordings.ts';
import { causeWith, released, useRepository, type Files } from '../../support/places.ts';

const { commit, write, locate, sandbox } = useRepository();

const claim = 'kind: PersistentVolumeClaim\nmetadata:\n  name: data\nspec:\n  storageClassName: gp3\n';
const unbound = causeWith({
  reason: 'unbound-claim',
  subject: 'shop/persistentvolumeclaim/data',
  field: { key: 'storageClassName', value: 'gp3' },
});

async function placeIn(tracked: Files, more: Partial<Cause> = {}, recording = recordingOf(1)) {
  await commit(tracked);
  write({ 'untracked.yaml': claim });
  return (await locate({ ...unbound, ...more }, { recording })).place;
}

test.each<[string, Files, string]>([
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

test.each<[string, Files, string]>([
  ['beside a kustomization', { 'kustomization.yaml': 'namePrefix: shop-\n' }, 'db.yaml:5'],
  ['without one', {}, ''],
])('a name without its prefix, %s', async (_, files, place) => {
  expect(await placeIn({ 'db.yaml': claim, ...files }, { subject: 'shop/persistentvolumeclaim/shop-data' })).toBe(
    place,
  );
});

test('a missing object is placed where its victim names it', async () => {
  const pod = 'kind: Pod\nmetadata: { name: api }\nspec:\n  volumes:\n    - secret:\n        secretName: cert\n';
  const victims = [{ subject: 'shop/pod/api', message: '' }];
  expect(await placeIn({ 'pod.yaml': pod }, { reason: 'missing-object', subject: 'shop/secret/cert', victims })).toBe(
    'pod.yaml:6',
  );
});

const recording = recordingOf(1, released({ 'shop/charts/db/templates/claim.yaml': claim }));
const release = 'shop/shop';
const template = claim.replace(' data', ' {{ .Values.name }}').replace('gp3', '{{ .Values.class }}');
const chart = (folder: string, text = template) => ({
  [`${folder}/Chart.yaml`]: 'name: db\n',
  [`${folder}/templates/claim.yaml`]: text,
});

test.each<[string, Files, string]>([
  [
    "whatever the chart's folder is called",
    { ...chart('database'), 'copy.yaml': claim },
    'database/templates/claim.yaml:5',
  ],
  [
    'by its name among its kind',
    chart('db', `${template.replace('name }}', 'name }}-log')}---\n${template}`),
    'db/templates/claim.yaml:11',
  ],
  ['unless two charts have the name', { ...chart('a'), ...chart('b') }, ''],
  ['unless the chart is not in the repository', { 'copy.yaml': claim }, ''],
])("a release's object is placed in its template, %s", async (_, files, place) => {
  expect(await placeIn(files, { release }, recording)).toBe(place);
});

test("with no checkout, a release's object has its template and no file", async () => {
  sandbox().write('empty/notes.txt', '');
  const located = await locate({ ...unbound, release }, { recording, workspace: 'empty' });
  expect(located).toMatchObject({ template: 'shop/charts/db/templates/claim.yaml', place: '' });
});
