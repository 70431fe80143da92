import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import Ajv from 'ajv';
import { parseChecksYaml } from '../../../src/checks/file/kubernetes-yaml.ts';
import { problemsOf } from '../../support/checks-file.ts';
import { projectRoot } from '../../support/environment.ts';

const read = (path: string) => readFileSync(join(projectRoot, path), 'utf8');

// An example that is a list holds steps.
const examples = [...read('docs/checks.md').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text = '']) =>
  text.startsWith('-') ? `tests:\n- name: example\n  steps:\n${text.replaceAll(/^/gm, '  ')}` : text,
);

test.each([...examples.entries()])('example %d of the manual is valid', (_, text) => {
  const files = {
    'deploy.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n',
    'chart/Chart.yaml': '',
    'ci.yaml': '',
    'config/default/kustomization.yaml': '',
  };
  expect(problemsOf(text, { files })).toEqual([]);
});

describe('the JSON Schema', () => {
  const json = read('schema/checks.schema.json');
  const validate = new Ajv().compile(JSON.parse(json) as object);
  const errorsOf = (text: string) => (validate(parseChecksYaml(text, 'test')[0]?.value) ? [] : validate.errors);

  test('accepts the examples and the fixtures', () => {
    const files = globSync(['examples/*/checks.yaml', '__tests__/fixtures/checks/*.yaml'], { cwd: projectRoot });
    expect([...examples, ...files.map(read)].flatMap(errorsOf)).toEqual([]);
  });

  test.each([
    '{ objetc: {} }',
    '{ run: a, rollout: a/b }',
    '{ run: a, within: soon }',
    '{ object: { kind: a, count: two } }',
  ])('refuses the step %s', (step) => {
    expect(errorsOf(`tests: [{ name: a, steps: [${step}] }]`)).not.toEqual([]);
  });

  test('explains every key of ours', () => {
    const unexplained: string[] = [];
    JSON.parse(
      json,
      (_, value: { additionalProperties?: unknown; properties?: Record<string, { description?: string }> } | null) => {
        const keys = value?.additionalProperties === false ? Object.entries(value.properties ?? {}) : [];
        unexplained.push(...keys.flatMap(([key, { description }]) => (description ? [] : key)));
        return value;
      },
    );
    expect(unexplained).toEqual([]);
  });
});
