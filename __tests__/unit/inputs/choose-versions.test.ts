import { describe, expect, test } from '@jest/globals';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { makePlan } from '../../../src/inputs/plan.ts';
import { pins } from '../../../src/tools/pins.ts';
import { minorOf, versionOfImage } from '../../../src/tools/versions.ts';
import { problemsOf, useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();
const plan = (inputs: RawInputs) => makePlan(worldWith(sandbox.env), inputs);
const [newest, previous] = pins.nodeImages[pins.kind] as [string, string];
const builtFor = (kind: string, version: string) =>
  pins.nodeImages[kind]!.find((each) => each.includes(`:${version}@`))!;

test('a kind without pins uses its own default image', () => {
  expect(plan({ version: '0.20.0' })).toMatchObject({ nodeImages: [], pinnedImage: undefined });
});

test('version_file wins over version, and kubectl_version over the file', () => {
  const file = sandbox.write('.tool-versions', 'kind 0.30.0\nkubectl 1.33.2\n');
  expect(plan({ version_file: file, version: '0.29.0' })).toMatchObject({
    kind: { version: 'v0.30.0' },
    kubectl: { version: 'v1.33.2' },
  });
  expect(plan({ version_file: file, kubectl_version: '1.34.0' }).kubectl.version).toBe('v1.34.0');
});

describe('kubernetes_version', () => {
  const minors = Array.from({ length: minorOf(versionOfImage(newest)!) - 29 }, (_, index) => 30 + index);

  test.each(minors)('1.%i picks an image, the kind that it was built for, and a kubectl within skew', (minor) => {
    const { nodeImages, kind, kubectl, warnings } = plan({ kubernetes_version: `1.${minor}` });
    expect(nodeImages).toEqual([expect.stringContaining(`:v1.${minor}.`)]);
    expect(pins.nodeImages[kind.version]).toContain(nodeImages[0]);
    expect(Math.abs(minorOf(kubectl.version) - minor)).toBeLessThanOrEqual(1);
    expect(warnings).toEqual([]);
  });

  test.each<[RawInputs, kind: string, image: string]>([
    [{ kubernetes_version: '1.33' }, 'v0.32.0', builtFor('v0.32.0', 'v1.33.12')],
    [{ kubernetes_version: 'v1.33.1' }, 'v0.29.0', builtFor('v0.29.0', 'v1.33.1')],
    [{ kubernetes_version: '1.30', version: '0.24.0' }, 'v0.24.0', builtFor('v0.24.0', 'v1.30.4')],
    [{ kubernetes_version: '1.30', version: '0.33.0' }, 'v0.33.0', builtFor('v0.29.0', 'v1.30.13')],
    [{ kubernetes_version: '1.30', version: '0.20.0' }, 'v0.20.0', builtFor('v0.23.0', 'v1.30.0')],
    [{ kubernetes_version: '1.30', kind_url: 'https://mirror.test/k' }, pins.kind, builtFor('v0.29.0', 'v1.30.13')],
    [{ kubernetes_version: '1.30', node_image: 'own:1' }, pins.kind, 'own:1'],
    [{ kubernetes_version: '1.30', config: 'nodes: [{ image: own:1 }]' }, pins.kind, 'own:1'],
  ])('%j runs kind %s on %s', (inputs, version, image) => {
    expect(plan(inputs)).toMatchObject({ kind: { version }, nodeImages: [image], warnings: [] });
  });

  test.each<[RawInputs, string]>([
    [{ kubernetes_version: '1.99' }, `Pinned: ${versionOfImage(newest)}, ${versionOfImage(previous)}, `],
    [{ kubernetes_version: '1.33.2' }, 'Pinned: v1.33.12, v1.33.7, v1.33.4, v1.33.1. Choose one'],
    [{ kubernetes_version: '1.3' }, 'YAML reads 1.30 as the number 1.3, so put it in quotes'],
    [{ kubernetes_version: '1.33', version: '0.24.0' }, 'need kind v0.27.0 or later'],
    [{ kubernetes_version: '1.34.11', version: '0.31.0' }, 'need kind v0.32.0 or later'],
  ])('%j is refused: %s', (inputs, message) => {
    expect(problemsOf(() => plan(inputs))).toMatchObject([
      { subject: 'kubernetes_version', message: expect.stringContaining(message) },
    ]);
  });

  test("warns at the line of a config's image that overrules it", () => {
    const config = 'nodes:\n  - role: control-plane\n    image: kindest/node:v1.31.0\n';
    expect(plan({ config, kubernetes_version: '1.34' }).warnings).toMatchObject([
      { line: 3, message: expect.stringContaining('runs Kubernetes v1.31.0, though kubernetes_version is 1.34') },
    ]);
    expect(plan({ config, kubernetes_version: '1.31' }).warnings).toEqual([]);
  });
});

test.each<[RawInputs, string]>([
  [{ node_image: 'kindest/node:v1.30.0' }, 'v1.30.0'],
  [{ node_image: 'mirror.test:5000/node:v1.31.2-amd64' }, 'v1.31.2'],
  [{ node_image: builtFor('v0.29.0', 'v1.30.13').replace(/:.*@/, '@') }, 'v1.30.13'],
  [{ config: 'nodes: [{ role: worker, image: kindest/node:v1.29.2 }, { image: kindest/node:v1.32.0 }]' }, 'v1.32.0'],
  [{ config: 'nodes: [{ image: kindest/node:v1.32.0 }]', kubernetes_version: '1.36' }, 'v1.32.0'],
  [{ version: '0.24.0' }, 'v1.31.0'],
  [{ node_image: previous }, pins.kubectl],
  [{ node_image: 'own:latest' }, pins.kubectl],
  [{ node_image: 'kindest/node:v1.30.0', kubectl_version: '1.35.0' }, 'v1.35.0'],
  [{ node_image: 'kindest/node:v1.30.0', kubectl_url: 'https://mirror.test/kubectl' }, pins.kubectl],
  [{ node_image: 'kindest/node:v1.30.0', kubectl_sha256: '0'.repeat(64) }, pins.kubectl],
])('%j gets kubectl %s', (inputs, version) => {
  expect(plan(inputs).kubectl.version).toBe(version);
});

test.each<[RawInputs, string[]]>([
  [{ version: 'v0.31.0', node_image: 'kindest/node:v1.36.1' }, ['v0.32.0']],
  [{ version: 'v0.31.0', config: `nodes: [{ image: "${newest}" }]` }, ['v0.32.0']],
  [{ version: 'v0.31.0', node_image: builtFor('v0.32.0', 'v1.33.12') }, ['v0.32.0']],
  [{ version: 'v0.24.0', node_image: 'kindest/node:v1.33.1' }, ['v0.27.0']],
  [{ version: 'v0.32.0', node_image: 'kindest/node:v1.36.1' }, []],
  [{ version: 'v0.31.0', node_image: 'kindest/node:v1.35.0' }, []],
  [{ version: 'v0.20.0', node_image: 'kindest/node:v1.30.0' }, []],
])('an image that is too new for its kind: %j asks for %j', (inputs, kinds) => {
  expect(plan(inputs).warnings).toMatchObject(
    kinds.map((kind) => ({ outcome: 'warn', message: expect.stringContaining(`Use kind ${kind} or later`) })),
  );
});
