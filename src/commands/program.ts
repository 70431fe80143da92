import { Command as Commander, CommanderError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { actionOnly, flagOf, inputNames, inputs, type InputName } from '../inputs/inputs.ts';
import { inert } from '../report/inert.ts';
import type { Command } from './command.ts';
import type { Format } from './frame.ts';

const formats = ['text', 'json', 'github'];

const baselineFlag = ['--baseline <folder>', 'compare with the diagnostics of a green run'] as const;

export async function runProgram(argv: string[]): Promise<void> {
  try {
    await defineProgram().parseAsync(argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  }
}

export function defineProgram(): Commander {
  const program = new Commander('kindguard')
    .description('A proven kind cluster with a registry, watched while your tests run, and always cleaned up.')
    .version(manifest.version)
    .showHelpAfterError('Add --help for the usage.')
    .configureOutput({ outputError: (text, write) => write(inert(text)) })
    .exitOverride();

  // Each command's code is loaded when it runs, which keeps --help quick.
  const command = (usage: string, description: string, load: () => Promise<{ run: Command<never> }>) =>
    program
      .command(usage)
      .description(description)
      .option('--cluster-name <name>', 'the cluster (default: $KIND_CLUSTER_NAME, else the only one that is up)')
      .addOption(
        new Option('--format <format>', 'of the findings (default: github on a runner, else text)').choices(formats),
      )
      .action(async function () {
        const [{ runInFrame }, { run }] = await Promise.all([import('./frame.ts'), load()]);
        const options = this.opts<{ format?: Format; clusterName?: string; context?: string }>();
        const caller = { ...options, command: this.name(), args: this.args };
        await runInFrame(caller, (world) => run(world, this.args, options as never));
      });
  const withContext = (target: Commander) =>
    target.option('--context <name>', 'act on a cluster that kindguard did not make');

  const up = command('up', 'create a cluster with a registry, and prove that it is ready', () => import('./up.ts'));
  up.option('--dry-run', 'print the kind config that would be used; needs no Docker');
  for (const name of inputNames.filter((name) => name !== 'cluster_name' && !actionOnly.includes(name)))
    addInputFlag(up, name);

  command('down', 'judge the guards, collect diagnostics and delete the cluster', () => import('./down.ts'))
    .addOption(
      new Option('--job-status <status>', 'after a failure the guards only report').choices([
        'success',
        'failure',
        'cancelled',
      ]),
    )
    .option(...baselineFlag);

  command('env', 'print the exports, for eval', () => import('./env.ts'));

  withContext(
    command(
      'check <path...>',
      'run checks files, or every *checks.yaml below a folder, and hand their guards to the post step',
      () => import('./check.ts'),
    ),
  )
    .option('--test <name>', 'run only this test; repeat it for several', addItem)
    .option('--fail-fast', 'skip the tests after one that fails')
    .option('--dry-run', 'only validate the files; needs no cluster');

  withContext(command('explain', 'print the causes of what has gone wrong so far', () => import('./explain.ts')))
    .option('--namespace <name>', 'only causes that have an object or a victim there; repeat it for several', addItems)
    .option('--since <duration>', 'only recent problems: 5m means the last 5 minutes')
    .option('--test-report <file>', 'also read this test report; repeat it for several', addItem)
    .option(...baselineFlag)
    .option('--html <file>', 'also write the report: one page with the causes and a timeline')
    .addOption(
      new Option('--from <folder>', 'read diagnostics; needs no cluster').conflicts(['context', 'clusterName']),
    );

  program
    .command('run <command...>')
    .usage('[options] -- <command...>')
    .description('run a command unchanged, and learn its tests from its output')
    .option('--cluster-name <name>', 'the cluster that it tests (default: all that the job has)')
    .action(async (words: string[], options: object) => (await import('./run.ts')).run(words, options));

  program
    .command('replay <folder> [command...]')
    .usage('[options] <folder> [-- <command...>]')
    .description(
      'serve diagnostics, or their zip file, as a read-only cluster to a command or a shell; needs no Docker',
    )
    .option(
      '--at <time>',
      'the moment: a time of day in UTC, an ISO time, or end (default: the first failure, else end)',
    )
    .addOption(new Option('--test <name>', 'the moment at which this test failed, or else ended').conflicts('at'))
    .action(async (path: string, words: string[], options: object) =>
      (await import('./replay.ts')).run(path, words, options),
    );

  withContext(
    command('wait', 'wait until everything is as its spec asks, and show what for', () => import('./wait.ts')),
  )
    .option('--namespace <name>', 'only this namespace; repeat it for several (default: all)', addItems)
    .option('--within <duration>', 'the deadline, at which it fails with the causes', '5m');

  command('load <image...>', 'put local images or archives on every node', () => import('./load.ts'));

  command(
    'push <image>',
    'push a local image to the registry, and print its reference by digest',
    () => import('./push.ts'),
  )
    .option('--tls', 'push to the TLS registry, verifying its certificate')
    .option('--mirror', 'also make the nodes find it under the name that it has');

  withContext(command('guard [name...]', 'judge the guards now; no name means all', () => import('./guard.ts')))
    .option('--report', 'never change the exit status')
    .option('--checks <file>', "take the settings from this checks file's guards")
    .option('--namespace <name>', 'the namespace of each pattern that names none')
    .option('--select <patterns>', 'releases that can fail: [namespace/]name, with *; repeat, or use commas', addItems)
    .option('--require-strategy <patterns>', 'releases that must declare an install strategy', addItems)
    .option('--ignore <patterns>', 'releases that are not judged', addItems);

  const record = command('record', 'start recording a cluster that something else made', () => import('./record.ts'));
  record.requiredOption('--context <name>', 'its context in your kubeconfig; down never deletes it');
  record.option(
    '--logs',
    "also read its pods' logs to find causes, and its Secrets to keep them out of what is quoted",
  );
  for (const name of ['helmreleases', 'guards', 'diagnostics', 'reveal', 'test_reports'] as const)
    addInputFlag(record, name);

  withContext(
    command(
      'wait-webhook [name...]',
      'wait until webhooks answer the API server; no name means all admission webhooks, a CRD its conversion',
      () => import('./wait-webhook.ts'),
    ),
  )
    .option('--probe <file>', 'an object to send as a dry run (default: one generated from the rules)')
    .option('--within <duration>', 'the deadline', '2m');

  withContext(
    command('diagnose', 'collect logs, events and descriptions, without credentials', () => import('./diagnose.ts')),
  ).option('--out <folder>', 'where to put them (default: a new temporary folder)');

  return program;
}

const addItem = (item: string, earlier: string[] = []): string[] => [...earlier, item];

const addItems = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.trim().split(/[\s,]+/)];

function addInputFlag(command: Commander, name: InputName): void {
  const { description, form, otherwise, default: value = otherwise } = inputs[name];
  const help = `${description}${value ? ` Default: ${value}.` : ''}`.replaceAll('`', '');
  const option = new Option(`--${flagOf(name)} ${form === 'switch' ? '[value]' : '<value>'}`, help);
  if (form === 'list') option.argParser((next, earlier?: string) => (earlier ? `${earlier}\n${next}` : next));
  command.addOption(option);
  if (value === 'true') command.addOption(new Option(`--no-${flagOf(name)}`).hideHelp());
}
