import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parse } from 'yaml';
import { makePlan } from '../../src/inputs/plan.ts';
import type { KindConfig } from '../../src/kind/config/schema.ts';
import { nodePorts } from '../../src/registry/layout.ts';
import { installTool } from '../../src/tools/install.ts';
import { userToolStore } from '../../src/tools/tool-store.ts';
import { sharedFile, testInputs } from '../support/environment.ts';
import { useSandbox, worldWith } from '../support/inputs.ts';

const sandbox = useSandbox();
const folder = sharedFile('kind-configs');
const files = folder ? readdirSync(folder).flatMap((name) => (name.endsWith('.yaml') ? join(folder, name) : [])) : [];
const image = 'kindest/node:v1.37.0';

// Answers what kind asks first, and writes down each container that it would start. kind stops at the first failure,
// so only the one command that follows all of them fails.
const docker = `#!/bin/sh
  case "$1" in
    run) printf '%s\\n' "$@" >"$CALLS/$3" ;;
    network) echo 0123456789ab ;;
    info) echo '{}' ;;
    logs) echo 'Reached target Multi-User System' ;;
    exec) exit 1 ;;
  esac`;

let kind: string;
beforeAll(async () => {
  const world = worldWith(sandbox.env);
  kind = await installTool(world, userToolStore(world.env), makePlan(world, testInputs).kind);
  sandbox.write('bin/docker', docker, 0o755);
});

/** The arguments of each `docker run` by the container's name, without what kindguard adds or kind picks by chance. */
async function containersFrom(config: string): Promise<Record<string, string[]>> {
  const calls = mkdtempSync(join(sandbox.folder, 'calls-'));
  const PATH = [join(sandbox.folder, 'bin'), process.env.PATH].join(delimiter);
  const { stderr } = await execa(kind, ['create', 'cluster', '--retain', `--image=${image}`, `--config=${config}`], {
    env: { PATH, CALLS: calls, HOME: sandbox.folder, KIND_EXPERIMENTAL_PROVIDER: 'docker' },
    extendEnv: false,
    reject: false,
  });
  expect(stderr).toContain('✓ Preparing nodes');
  const isOurs = (word: string) =>
    word.startsWith('--volume=/dev/null:/kindguard') ||
    Object.values(nodePorts).some((port) => word.endsWith(`:${port}/TCP`));
  const wordsOf = (name: string) => readFileSync(join(calls, name), 'utf8').split('\n');
  const comparable = (words: string[]) =>
    words.flatMap((word) => (isOurs(word) ? [] : word.replace(/:\d+:6443\//, ':6443/')));
  return Object.fromEntries(readdirSync(calls).map((name) => [name, comparable(wordsOf(name))]));
}

/** What does not show in `docker run`. Every value is text, as it is to kind wherever its spelling matters. */
function settingsIn(file: string) {
  const config = parse(readFileSync(file, 'utf8'), { schema: 'failsafe' }) as KindConfig;
  const { kubeadmConfigPatches = [], containerdConfigPatches = [], nodes = [{ role: 'control-plane' }] } = config;
  return {
    patches: [kubeadmConfigPatches, containerdConfigPatches],
    rest: {
      ...config,
      name: config.name ?? 'kind',
      kubeadmConfigPatches: undefined,
      containerdConfigPatches: undefined,
      nodes: nodes.map((node) => ({ ...node, image: undefined, extraMounts: undefined, extraPortMappings: undefined })),
    },
  };
}

(folder ? describe : describe.skip)("other projects' kind configs", () => {
  test('are there', () => expect(files.length).toBeGreaterThan(0));

  for (const file of files) {
    test(`${basename(file)} keeps its meaning`, async () => {
      const dryRun = (...flags: string[]) =>
        sandbox.kindguard(['up', '--dry-run', `--config=${file}`, ...flags], { format: 'text' });
      const lines = readFileSync(file, 'utf8').split('\n');
      const mirrorsLine = lines.findIndex((line) => /^[^#]*registry\.mirrors/.test(line)) + 1;
      if (mirrorsLine > 0) {
        expect(await dryRun()).toMatchObject({ code: 2, stderr: expect.stringContaining(`${file}:${mirrorsLine}: `) });
      }
      const call = await dryRun(`--registry=${mirrorsLine === 0}`);
      expect(call.code).toBe(0);
      const result = sandbox.write(basename(file), call.stdout);

      const [theirs, ours] = [settingsIn(file), settingsIn(result)];
      expect(ours.rest).toEqual(theirs.rest);
      for (const [index, patches] of theirs.patches.entries()) {
        const all = ours.patches[index]!;
        expect(all.slice(all.length - patches.length)).toEqual(patches);
      }
      const containers = await containersFrom(file);
      expect(Object.keys(containers).length).toBeGreaterThanOrEqual(theirs.rest.nodes.length);
      expect(await containersFrom(result)).toEqual(containers);
    });
  }
});
