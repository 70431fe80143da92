// The tables of inputs, outputs and commands, from the definitions that the action and the command run on.
import type { Command, Option } from 'commander';
import { mebibyte } from '../src/base/user-file.ts';
import { defineProgram } from '../src/commands/program.ts';
import { flagOf, inputNames, inputs } from '../src/inputs/inputs.ts';
import { outputs } from '../src/inputs/outputs.ts';
import { configLimits } from '../src/kind/config/read.ts';
import { kubeconfigSizeLimit } from '../src/kube/user-kubeconfig.ts';
import { inMebibytes, table, yamlLimitRows } from './markdown.ts';

const code = (text: string | undefined): string => (text ? `\`${text}\`` : '');

export const readmeTables = (): Record<string, string> => ({
  inputs: table(
    ['Input', 'Default', 'Meaning'],
    Object.entries(inputs).map(([name, input]) => [
      code(name),
      input.otherwise ?? code(input.default),
      input.description,
    ]),
  ),
  outputs: table(
    ['Output', 'Also exported as', 'Value'],
    Object.entries(outputs).map(([name, { variable, description }]) => [code(name), code(variable), description]),
  ),
});

export function commandTables(): Record<string, string> {
  const { commands } = defineProgram();
  return {
    commands: [commandTable(commands), upTakesInputs, flagTable(commands)].join('\n\n'),
    limits: table(
      ['Of', 'Limit'],
      [
        [
          'a kind config',
          `${configLimits.bytes / 1024} KiB, with its aliases expanded too, and ${configLimits.nodes} nodes`,
        ],
        ['a `version_file`', inMebibytes(mebibyte)],
        ['a kubeconfig', inMebibytes(kubeconfigSizeLimit)],
        ...yamlLimitRows,
      ],
    ),
  };
}

const inputFlags = inputNames.map((name) => `--${flagOf(name)}`);

const upTakesInputs =
  'Each [input](../README.md#inputs) but `baseline`, `job_status` and `job_matrix` is a flag of `up`, with dashes: ' +
  '`--node-image`. `version` is ' +
  '`--kind-version`. A switch needs no value, one that is on by default has a `--no-` form, and a list may be repeated.';

function commandTable(commands: readonly Command[]): string {
  const rows = commands.map((command) => [
    code(`${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim()),
    command.description(),
  ]);
  return table(['Command', 'What it does'], rows);
}

/** A flag that means the same for several commands has one row. */
function flagTable(commands: readonly Command[]): string {
  const names = commands.map((command) => command.name());
  const rows = new Map<string, { option: Option; takers: string[] }>();
  for (const command of commands) {
    for (const option of command.options.filter(({ hidden }) => !hidden)) {
      const key = `${option.flags} ${meaningOf(option)}`;
      rows.set(key, { option, takers: [...(rows.get(key)?.takers ?? []), command.name()] });
    }
  }
  const listed = (takers: string[]) => {
    const others = names.filter((name) => !takers.includes(name));
    return others.length < 4 ? `all but ${others.map(code).join(', ')}` : takers.map(code).join(', ');
  };
  return table(
    ['Flag', 'Of', 'Meaning'],
    [...rows.values()]
      .filter(({ option, takers }) => takers.join() !== 'up' || !isInput(option))
      .map(({ option, takers }) => [code(option.flags), listed(takers), meaningOf(option)]),
  );
}

const isInput = ({ long = '' }: Option): boolean => inputFlags.includes(long);

const meaningOf = ({ description, argChoices, defaultValue, mandatory }: Option): string =>
  [
    description,
    argChoices && `one of ${argChoices.map(code).join(', ')}`,
    typeof defaultValue === 'string' && `default: ${code(defaultValue)}`,
    mandatory && 'required',
  ]
    .filter(Boolean)
    .join('; ');
