import { existsSync, mkdtempSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { codeOf } from '../../base/errors.ts';
import { runToExit } from '../../base/process.ts';
import { CredentialFilter } from '../../credentials/filter.ts';
import { isUnauthorised } from '../../kube/object-ref.ts';
import { subjectOf } from '../../base/subject.ts';
import { anyMap, excludes, oneOrMore, text, textMeaning, webAddress } from '../file/fields.ts';
import { readKubernetesYaml } from '../file/kubernetes-yaml.ts';
import { besideFile } from '../file/manifest-files.ts';
import { fill } from '../language/template.ts';
import { pathText, toJson } from '../language/values.ts';
import { defineVerb, Failure, type Step } from '../step.ts';
import { patience } from '../waiting.ts';
import { requireReady } from './ready.ts';

export const valuesDocument = anyMap;

const schema = z
  .strictObject({
    release: z
      .string()
      .regex(/^[a-z0-9](?:[a-z0-9.-]{0,51}[a-z0-9])?$/, 'must be up to 53 lower-case letters, digits, "-" and ".".')
      .describe('Its name.'),
    chart: textMeaning({ is: 'chart' })
      .optional()
      .describe('A folder, an archive, an `oci://` or `https://` address, or the name of a chart in `repo`.'),
    repo: webAddress.optional().describe('The address of a chart repository.'),
    version: text.optional().describe('The version of a chart from a registry or a repository. Default: the latest.'),
    values: oneOrMore(textMeaning({ is: 'values' }))
      .optional()
      .describe('A values file, or a list of them. Later ones win.'),
    set: z
      .record(
        z
          .string()
          .regex(/^[^.]+$/, 'is one key, not a path. Nest the keys, as a values file does: { image: { tag: dev } }.'),
        z.unknown(),
      )
      .optional()
      .describe('Values, nested as in a values file. They win over the files.'),
    uninstall: z.boolean().optional().describe('Uninstalls the release. One that is not there passes.'),
    wait: z.boolean().optional().describe('`false` ends the step once Helm and its hooks have run.'),
  })
  .check(excludes('uninstall', ['chart', 'repo', 'version', 'values', 'set']))
  .refine(({ chart, uninstall }) => chart !== undefined || uninstall, 'needs one of: chart, uninstall.');

type Args = z.infer<typeof schema>;

export const helm = defineVerb({
  summary: 'Installs or upgrades a Helm release and waits until its objects are as their specs ask, or uninstalls it.',
  schema,
  async run(args, step) {
    const { release, wait = true } = args;
    const owner = subjectOf(step.namespace, 'release', release);
    step.related = [owner];
    if (args.uninstall) {
      const waits = wait && !step.cancel.aborted ? ['--wait'] : [];
      await runHelm(step, ['uninstall', '--ignore-not-found', ...waits, timeoutFlag(step), '--', release]);
      return;
    }
    const began = performance.now();
    await install(step, args);
    step.applied.add(owner);
    // A kind has to be seen while it is there, for its removal to be told from a misspelling.
    await step.kinds.refresh(step.world.signal);
    if (!wait) return;
    await requireObjects(step, args);
    const within = Math.max(patience(step) - (performance.now() - began), 0);
    await requireReady(step, { namespaces: [], release: owner, within });
  },
});

const isAddress = (chart: string): boolean => /^(?:oci|https?):\/\//.test(chart);

/** Why no chart without a `repo` can be meant, if that shows without Helm. */
export function chartProblem(chart: string, path: string): string | undefined {
  if (isAddress(chart)) return URL.canParse(chart) ? undefined : 'this is no valid address.';
  if (!existsSync(path)) return `${path} does not exist. Check the path; for a repository's chart, add "repo".`;
  const isChart = !statSync(path).isDirectory() || existsSync(join(path, 'Chart.yaml'));
  return isChart ? undefined : `${path} has no Chart.yaml. Check the path.`;
}

async function install(step: Step, args: Args): Promise<void> {
  const { release, values = [], set } = args;
  const documents = [values]
    .flat()
    .flatMap((path) => readKubernetesYaml(besideFile(step.folder, path), path))
    .map(({ value }) => fill(value, step.scope))
    .concat(set ?? []);
  const folder = mkdtempSync(join(step.scratch, 'values-'));
  const valueFlags = documents.map((document, index) => {
    const file = join(folder, `${index + 1}.yaml`);
    writeFileSync(file, `${toJson(document)}\n`, { mode: 0o600 });
    // Helm reads this flag as a row of CSV.
    return `--values="${file.replaceAll('"', '""')}"`;
  });
  // Without the last, an upgrade that is given no values keeps those of the release before it.
  const flags = ['--install', '--create-namespace', '--reset-values', ...valueFlags];
  const { source, chartFlags } = chartOf(step, args);
  const filter = valuesFilter(documents, [release, step.namespace]);
  await runHelm(step, ['upgrade', ...flags, ...chartFlags, timeoutFlag(step), '--', release, source], filter);
}

const chartOf = (step: Step, { chart = '', repo, version }: Args) => ({
  source: repo || isAddress(chart) ? chart : resolve(besideFile(step.folder, chart)),
  chartFlags: [
    ...(repo ? [`--repo=${repo}`] : []),
    ...(version ? [`--version=${version}`] : []),
    ...registryFlags(step, chart),
  ],
});

/** Helm installs a chart whose templates are all switched off, and then there is nothing that could be unready. */
async function requireObjects(step: Step, args: Args): Promise<void> {
  const { source, chartFlags } = chartOf(step, args);
  const objectsFrom = async (...command: string[]) =>
    (await runHelm(step, command)).split(/^---/m).filter((document) => /^\s*[^#\s]/m.test(document));
  const isTest = (hook: string) => /helm\.sh\/hook["']?: *["']?test[\w-]*(?![\w,-])/.test(hook);
  if ((await objectsFrom('get', 'manifest', '--', args.release)).length > 0) return;
  if (!(await objectsFrom('get', 'hooks', '--', args.release)).every(isTest)) return;
  if ((await objectsFrom('show', 'crds', ...chartFlags, '--', source)).length > 0) return;
  throw new Failure(
    `the chart rendered no object for the release ${args.release}. Check the values that switch its templates on, or add "wait: false" if it is meant to be empty.`,
  );
}

function registryFlags({ target }: Step, chart: string): string[] {
  const { http, tls } = target.session?.registry ?? {};
  if (http && chart.startsWith(`oci://${http.address}/`)) return ['--plain-http'];
  return tls && chart.startsWith(`oci://${tls.address}/`) ? [`--ca-file=${tls.ca}`] : [];
}

/** Helm's errors quote values. Only there are they hidden: most are words such as `info`, which all logs are full of. */
function valuesFilter(documents: unknown[], names: string[]): CredentialFilter {
  const filter = new CredentialFilter();
  const hide = (value: unknown, path: PropertyKey[]): void => {
    if (typeof value === 'string' && !names.includes(value)) filter.hide(value, `[${pathText(path)}]`);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value))
      hide(item, [...path, key]);
  };
  for (const document of documents.toReversed()) hide(document, ['Values']);
  return filter;
}

/** Helm could not look: at the cluster, or at where the chart is. */
const unreachable =
  /cluster unreachable|cluster reachability check failed|dial tcp|no such host|i\/o timeout|TLS handshake timeout|unknown flag/;

const timeoutOf = (step: Step): number => Math.max(Math.ceil(patience(step) / 1000), 1);
const timeoutFlag = (step: Step): string => `--timeout=${timeoutOf(step)}s`;

/** Gives what it prints on stdout. That may hold values, as a chart's notes do, so never show it. */
async function runHelm(
  step: Step,
  [command = '', ...rest]: string[],
  filter = new CredentialFilter(),
): Promise<string> {
  const { world, target, namespace } = step;
  const aim = [`--kube-context=${target.context}`, `--namespace=${namespace}`];
  // These would win over the kubeconfig, and aim Helm at another cluster.
  const overrides = Object.keys(world.env).filter((name) => name.startsWith('HELM_KUBE') || name === 'HELM_DEBUG');
  const env = { ...Object.fromEntries(overrides.map((name) => [name, undefined])), KUBECONFIG: target.kubeconfig };
  const { code, stdout, stderr } = await runToExit(world, 'helm', [command, ...aim, ...rest], {
    env,
    // Its own timeout is for each hook, and leaves the release marked as failed, where a kill leaves it pending.
    within: timeoutOf(step) * 1000 + 15_000,
  }).catch((error: unknown) => {
    if (codeOf((error as Error).cause) !== 'ENOENT') throw error;
    throw new Error('there is no helm on PATH. Install Helm 3.13 or later before this step.');
  });
  if (code === 0) return stdout;
  const complaint = stderr
    .slice(Math.max(stderr.search(/^Error: /m), 0))
    .replace(/^Error: /, '')
    .trim();
  const message = `helm ${command} failed: ${step.mask.apply(complaint, { other: filter }).split('\n').slice(0, 15).join('\n')}`;
  const isUnknown =
    isUnauthorised(complaint) || (unreachable.test(complaint) && !complaint.includes('failed calling webhook'));
  throw isUnknown ? new Error(message) : new Failure(message);
}
