import { pins } from '../tools/pins.ts';

export interface Input {
  description: string;
  /** The value when none is given. It stands in action.yml too. */
  default?: string;
  /** In words, what happens when none is given, where leaving the input out means something of its own. */
  otherwise?: string;
  /** A `switch` is true when its flag has no value, and a `list` flag may be repeated. */
  form?: 'switch' | 'list';
  /** The command's flag, where it is not the input's name with dashes. */
  flag?: string;
}

const table = {
  version: {
    description: 'The version of kind, with or without `v`.',
    otherwise: `\`${pins.kind}\`, or the one for \`kubernetes_version\``,
    flag: 'kind-version',
  },
  version_file: {
    description:
      "A `.tool-versions` file, or one with just kind's version. It wins over `version`, and can also set kubectl.",
  },
  kubectl_version: {
    description: 'The version of kubectl.',
    otherwise: `\`${pins.kubectl}\`, or one within skew of the node image`,
  },
  node_image: {
    description: 'The image of every node.',
    otherwise: 'those in `config`, else the pin for this version of kind',
  },
  config: {
    description: 'A kind config: a path, or the YAML itself. Nodes are never added to it.',
    otherwise: 'one control plane, and `workers`',
  },
  cluster_name: { description: "The cluster's name.", otherwise: "the config's `name`, else `kind`" },
  kubeconfig: {
    description: "The file that gets the cluster's context, and is exported as `KUBECONFIG`.",
    otherwise: 'a private file, one a job',
  },
  wait: {
    description:
      "The deadline for readiness. The step fails if the cluster is not ready by then. `0s` skips every check but the registry's.",
    default: '5m',
  },
  verbosity: { description: 'The log level of `kind create`.', default: '0' },
  install_only: { description: 'Install the tools, and create no cluster.', default: 'false', form: 'switch' },
  ignore_failed_clean: { description: 'Only warn when the teardown fails.', default: 'false', form: 'switch' },
  registry: {
    description: 'The registries to run: `true` (both), `http`, `tls` or `false`.',
    default: 'true',
    form: 'switch',
  },
  registry_image: {
    description: "The registry's image.",
    otherwise: `\`${pins.registryImage.replace(/@.*/, '')}\`, by digest`,
  },
  registry_name: {
    description: 'A further name for the registry: nodes also pull from `<name>:<port>`.',
    otherwise: '`<cluster>-registry`',
  },
  registry_enable_delete: {
    description: 'Let clients delete images from the registry.',
    default: 'false',
    form: 'switch',
  },
  registry_port: {
    description: "The HTTP registry's port. One that is taken is an error.",
    otherwise: '5000, or a free port if that is taken',
  },
  cloud_provider: {
    description: 'Give each `LoadBalancer` Service an address that the runner and pods can reach.',
    default: 'false',
    form: 'switch',
  },
  workers: { description: 'The number of workers, without `config`.', otherwise: '`1`' },
  kubernetes_version: {
    description: "Such as `'1.30'` or `1.36.4`: picks the pinned node image, and the kind that it was built for.",
  },
  kind_url: { description: 'Where to download kind.', otherwise: 'upstream' },
  kind_sha256: {
    description: 'The hash that kind must have.',
    otherwise: 'the built-in one, else the checksum file beside the download',
  },
  kubectl_url: { description: 'Where to download kubectl.', otherwise: 'upstream' },
  kubectl_sha256: { description: 'The hash that kubectl must have.', otherwise: 'as for kind' },
  kubectl_image: { description: 'Take `/bin/kubectl` from this image, which must be named by digest.' },
  registry_tls_port: { description: "The TLS registry's port.", otherwise: 'a free port' },
  registry_trust: {
    description: "`false` leaves the nodes without the TLS registry's CA.",
    default: 'true',
    form: 'switch',
  },
  load_images: { description: 'Local images or archives to put on every node, one a line.', form: 'list' },
  existing: {
    description:
      'When a cluster of that name exists: `refuse`, `reuse` (it stays afterwards) or `replace` (only one that kindguard made).',
    default: 'refuse',
  },
  tune: { description: 'Use start-up shortcuts, which change no API behaviour.', default: 'true', form: 'switch' },
  checks: {
    description: 'Checks files, or folders of them, one a line, to run as soon as the cluster is ready.',
    form: 'list',
  },
  helmreleases: {
    description: 'The Flux releases that can fail the job, one a line: `[namespace/]name`, with `*`.',
    form: 'list',
  },
  guards: {
    description: '`fail`; `strict`, where warnings fail too; `warn`, where nothing does; or `off`.',
    default: 'fail',
  },
  audit: {
    description:
      'Have the API server keep an audit log, from which refused requests are explained. It is never uploaded, and a config that has its own keeps it.',
    default: 'true',
    form: 'switch',
  },
  diagnostics: { description: 'When to upload diagnostics: `failure`, `always` or `never`.', default: 'failure' },
  reveal: {
    description:
      'Show values that the job brings in from outside its repository. Only for a job that has no real credential.',
    default: 'false',
    form: 'switch',
  },
  baseline: {
    description: 'Save a green run in the Actions cache, and compare a failed one with the last of them.',
    default: 'true',
    form: 'switch',
  },
  test_reports: {
    description: 'Test reports to read besides those that are found in the workspace: globs, one a line.',
    form: 'list',
  },
  job_status: { description: 'How the post step learns that the job failed.', default: '${{ job.status }}' },
  job_matrix: {
    description: "What tells this job's baselines from those of the matrix's other legs.",
    default: '${{ toJSON(matrix) }}',
  },
} satisfies Record<string, Input>;

export type InputName = keyof typeof table;

/** The one list that action.yml, the command's flags and the manual's table are made from. */
export const inputs: Record<InputName, Input> = table;

export const inputNames = Object.keys(inputs) as InputName[];

/** They are about the post step, so they are no flags of `up`. */
export const actionOnly: InputName[] = ['baseline', 'job_status', 'job_matrix'];

/** As the user gave them. Empty text means the same as none. */
export type RawInputs = Partial<Record<InputName, string>>;

export const flagOf = (name: InputName): string => inputs[name].flag ?? name.replaceAll('_', '-');
