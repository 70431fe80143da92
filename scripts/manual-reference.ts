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
  const framed = commands.filter((command) => command.name() !== 'run');
  const common = commands[0]?.options.filter(({ long }) => framed.every((each) => hasFlag(each, long))) ?? [];
  const sections = commands.map((command) => commandSection(command, framed.includes(command) ? common : []));
  return {
    commands: ['Every command takes `--help`, and all but `run` take:', flagTable(common), ...sections].join('\n\n'),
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

const hasFlag = ({ options }: Command, long: string | undefined) => options.some((option) => option.long === long);

const inputFlags = inputNames.map((name) => `--${flagOf(name)}`);

const upTakesInputs =
  'Each [input](../README.md#inputs) but `job_status` is a flag too, with dashes: `--node-image`. `version` is ' +
  '`--kind-version`. A switch needs no value, one that is on by default has a `--no-` form, and a list may be repeated.';

function commandSection(command: Command, common: Option[]): string {
  const isUp = command.name() === 'up';
  const elsewhere = [...common.map(({ long }) => long), ...(isUp ? inputFlags : [])];
  const own = command.options.filter(({ long, hidden }) => !hidden && !elsewhere.includes(long));
  const usage = ['kindguard', command.name(), command.usage().replace('[options]', '').trim()].filter(Boolean);
  return [
    `### ${command.name()}`,
    `${code(usage.join(' '))}: ${command.description()}.`,
    own.length > 0 ? flagTable(own) : [],
    isUp ? upTakesInputs : [],
  ]
    .flat()
    .join('\n\n');
}

const flagTable = (options: Option[]): string =>
  table(
    ['Flag', 'Meaning'],
    options.map(({ flags, description, argChoices, defaultValue, mandatory }) => [
      code(flags),
      [
        description,
        argChoices && `one of ${argChoices.map(code).join(', ')}`,
        typeof defaultValue === 'string' && `default: ${code(defaultValue)}`,
        mandatory && 'required',
      ]
        .filter(Boolean)
        .join('; '),
    ]),
  );
