import { expect, test } from '@jest/globals';
import { parseKubernetesYaml } from '../../../../src/checks/file/kubernetes-yaml.ts';
import { toJson } from '../../../../src/checks/language/values.ts';

test('values are read as kubectl reads them', () => {
  const text = '[0644, 0x1f, -1_000, 089, yes, Off, 12:30, 2024-01-01, ., e2, 1e3, 9007199254740993, { on: "no" }]';
  expect(toJson(parseKubernetesYaml(text, 'test')[0]?.value)).toBe(
    '[420,31,-1000,89,true,false,"12:30","2024-01-01",".","e2",1000,9007199254740993,{"on":"no"}]',
  );
});
