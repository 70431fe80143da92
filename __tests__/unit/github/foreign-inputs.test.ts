import { expect, test } from '@jest/globals';
import { foreignInputs, foreignInputWarnings } from '../../../src/github/foreign-inputs.ts';
import { inputNames } from '../../../src/inputs/inputs.ts';
import { parseSettings } from '../../../src/inputs/settings.ts';
import { proseOf } from '../../support/manual.ts';

const warningsOf = (inputs: Record<string, string>) =>
  foreignInputWarnings(
    Object.fromEntries(Object.entries(inputs).map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])),
  );

test.each([
  ['image', 'kindest/node:v1.30.0', { node_image: 'kindest/node:v1.30.0' }],
  ['name', ' e2e\r\n', { cluster_name: 'e2e' }],
  ['skipClusterCreation', 'true', { install_only: true }],
  ['skipClusterLogsExport', 'true', { diagnostics: 'never' }],
  ['registry_delete', 'True', { registry_enable_delete: true }],
])('the warning for %s gives a line that works, and ends once that is there', (name, value, settings) => {
  const [warning, ...more] = warningsOf({ [name]: value });
  expect([warning, more]).toMatchObject([{ subject: name, outcome: 'warn' }, []]);

  const [, ours = '', ourValue = ''] = /Set "(\w+): (.*?)"/.exec(warning!.message) ?? [];
  expect(parseSettings({ [ours]: ourValue })).toMatchObject(settings);
  expect(warningsOf({ [name]: value, [ours]: ourValue })).toEqual([]);
});

test('an input that ours contradicts is still warned of', () => {
  expect(warningsOf({ name: 'old', cluster_name: 'new' })).toHaveLength(1);
});

test('an input with no successor names its action, and says what to do', () => {
  expect(warningsOf({ knative_serving: 'v1.0.0' })).toMatchObject([
    { message: expect.stringMatching(/container-tools\/kind-action is ignored\. Install Knative/) },
  ]);
});

test('an input that asks for nothing is passed over', () => {
  expect(warningsOf({ image: ' ', skipClusterCreation: 'false', quiet: 'False' })).toEqual([]);
});

test.each(Object.entries(foreignInputs))(
  "the manual's table for %s has each of them, and none is ours",
  (action, inputs) => {
    const section = proseOf('docs/migration.md')
      .split(/^## /m)
      .find((text) => text.startsWith(`From ${action}`));
    const listed = section?.match(/^\| `.*?\|/gm)?.flatMap((cell) => cell.match(/\w+/g) ?? []);
    expect(listed).toEqual(expect.arrayContaining(Object.keys(inputs)));
    expect(inputNames.filter((name) => name in inputs)).toEqual([]);
  },
);
