import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { runToExit, type Exit } from '../../base/process.ts';
import { lastLines } from '../../base/text.ts';
import { formatDuration } from '../../base/time.ts';
import { docker, onNode, onNodeToExit, shell } from '../../docker/docker.ts';
import { needs, nodePath, text, textKeys, textMeaning } from '../file/fields.ts';
import { besideFile } from '../file/manifest-files.ts';
import { textProblem } from '../language/text-match.ts';
import { nodeContainers } from '../nodes.ts';
import { defineVerb, Failure, type Step } from '../step.ts';

const command = textMeaning({ is: 'shell' });

const schema = z
  .strictObject({
    command: command.describe('The command, for `bash -euo pipefail`. It may not hold `${{ }}`.'),
    node: text.optional().describe('Runs it as root on every node of this role, or on the node of this name.'),
    copy: z
      .record(textMeaning({ is: 'input path' }), nodePath)
      .optional()
      .describe('Files or folders to put on the node first, as `local path: path on the node`.'),
    env: z
      .record(
        z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable: letters, digits and "_".'),
        z.union([z.string(), z.number(), z.boolean()]),
      )
      .optional()
      .describe('Environment variables: the only way for a value to reach the command.'),
    exit: z.int().min(0).max(255).optional().describe('The status that it must end with. Default: 0.'),
    contains: textKeys.contains.describe('Text that it prints, on stdout or stderr, or a list of such texts.'),
  })
  .check(needs('copy', ['node']));

type Args = z.infer<typeof schema>;

export const run = defineVerb({
  summary: "Runs a shell command once, in the file's folder or on nodes.",
  schema: z.union([command, schema]),
  saves: ['stdout'],
  async run(given, step) {
    const {
      command,
      node,
      copy = {},
      env = {},
      ...expected
    }: Args = typeof given === 'string' ? { command: given } : given;
    const values = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]));
    let stdout = '';
    if (node === undefined) stdout = outputOf(await runOnHost(step, command, values), 'the command', expected);
    for (const name of node === undefined ? [] : await nodeContainers(step, node)) {
      for (const [from, to] of Object.entries(copy)) await copyToNode(step, name, from, to);
      stdout += outputOf(await runOnNode(step, name, command, values), `the command on ${name}`, expected);
    }
    return { stdout: stdout.trimEnd() };
  },
});

function outputOf({ code, stdout, stderr }: Exit, what: string, expected: Pick<Args, 'exit' | 'contains'>): string {
  const { exit = 0, contains } = expected;
  if (code !== exit) {
    const said = [stdout, stderr].map((output) => lastLines(output.trimEnd(), 15)).filter(Boolean);
    throw new Failure([`${what} exited with ${code}${exit ? `, not ${exit}` : ''}`, ...said].join('\n'));
  }
  const problem = textProblem([stdout, stderr].filter(Boolean).join('\n'), { contains });
  if (problem) throw new Failure(`the output of ${what} ${problem}`);
  return stdout;
}

// Node gives a child sockets, which /dev/stdin, /dev/stdout and /dev/stderr cannot open. A shell gives it pipes.
const hostScript = `
exec </dev/null > >(command -p cat) 2> >(command -p cat >&2)
exec -a bash "$BASH" -euo pipefail -c "$1"`;

function runOnHost({ world, target, folder, scratch, within }: Step, command: string, values: Record<string, string>) {
  const { context, kubeconfig, session } = target;
  // The first file decides the current context, and takes the change if the command switches it.
  const chooser = join(scratch, 'kubeconfig');
  writeFileSync(chooser, JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': context }));
  const tools = Object.values(session?.tools ?? {}).map(dirname);
  const env = {
    KUBECONFIG: chooser + delimiter + kubeconfig,
    KIND_CLUSTER_NAME: session?.clusterName,
    PATH: [...tools, world.env.PATH].filter(Boolean).join(delimiter),
    ...values,
  };
  return runToExit(world, 'bash', ['-c', hostScript, 'bash', command], {
    cwd: folder,
    env,
    within: Math.max(within, 1),
  });
}

// Values come on stdin, where no list of processes shows them, and an empty one ends them: `docker exec` can lose the
// end of its input. Stopping `docker exec` does not stop the command, so it gets a deadline of its own.
const nodeScript = `
while IFS= read -r -d '' pair && [ "$pair" ]; do export -- "$pair"; done
echo started
exec timeout --signal=KILL "$1" bash -euo pipefail -c "$2" </dev/null`;

async function runOnNode({ world, within }: Step, node: string, command: string, values: Record<string, string>) {
  if (Object.values(values).some((value) => value.includes('\0'))) throw new Failure('a value in "env" holds a NUL');
  const input = Object.entries(values)
    .map(([name, value]) => `${name}=${value}\0`)
    .concat('\0')
    .join('');
  const script = shell(nodeScript, String(Math.max(within, 1) / 1000), command);
  const began = performance.now();
  const exit = await onNodeToExit(world, node, script, { input, within: within + 5000 });
  if (!exit.stdout.startsWith('started\n')) throw new Error(`${node} could not be reached: ${exit.stderr.trim()}`);
  if (exit.code === 137 && performance.now() - began >= within) {
    throw new Error(`the command on ${node} did not finish in ${formatDuration(within)}`);
  }
  return { ...exit, stdout: exit.stdout.slice('started\n'.length) };
}

/** By way of the root folder, since `docker cp` cannot write to a tmpfs such as a node's /tmp. */
async function copyToNode({ world, folder }: Step, node: string, from: string, to: string): Promise<void> {
  const staged = `/kindguard-${randomUUID()}`;
  await docker(world, ['cp', '--follow-link', resolve(besideFile(folder, from)), `${node}:${staged}`]);
  const script = `trap 'rm -rf "$1"' EXIT; mkdir -p "$(dirname "$2")"; cp -RT --preserve=mode "$1" "$2"`;
  await onNode(world, node, shell(script, staged, to));
}
