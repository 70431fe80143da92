import * as z from 'zod';
import { InputError } from '../base/errors.ts';
import { durationHint, parseDuration } from '../base/time.ts';
import { exactVersion } from '../tools/versions.ts';
import { inputNames, inputs, type InputName, type RawInputs } from './inputs.ts';

const matching = (pattern: RegExp, expected: string) => z.string().regex(pattern, expected);

const parsedBy = <T>(parse: (text: string) => T | undefined, expected: string) =>
  z.string().transform((text, context) => {
    const value = parse(text);
    if (value === undefined) context.addIssue(expected);
    return value as T;
  });

const oneOf = <const Values extends string[]>(...values: Values) =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(values, `one of: ${values.join(', ')}`));

const between = (least: number, most: number) =>
  parsedBy(
    (text) => (/^\d+$/.test(text) && +text >= least && +text <= most ? +text : undefined),
    `a whole number from ${least} to ${most}`,
  );

const boolean = oneOf('true', 'false').transform((text) => text === 'true');
const version = parsedBy(exactVersion, 'an exact version, such as v1.2.3');
const sha256 = matching(/^(sha256:)?[\da-f]{64}$/i, '64 hexadecimal digits').transform((text) =>
  text.slice(-64).toLowerCase(),
);
const url = z.url({ protocol: /^https?$/, error: 'an http or https address' });
const image = matching(/^\w[\w.:/@-]*$/, "an image's name, with no spaces");
const lines = z.string().transform((text) =>
  text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#')),
);

// With "-control-plane" after it, it has to be a node's name and fit the 63 characters of a label.
export const clusterName = matching(
  /^(?!.*(\.[.-]|-\.|\.$))[a-z\d][a-z\d.-]{0,48}$/,
  'up to 49 lower-case letters, digits, dots and dashes, with a letter or digit first and on both sides of a dot',
);

const schema = z.object({
  version: version.optional(),
  version_file: z.string().optional(),
  kubectl_version: version.optional(),
  node_image: image.optional(),
  config: z.string().optional(),
  cluster_name: clusterName.optional(),
  kubeconfig: z.string().optional(),
  wait: parsedBy(parseDuration, durationHint),
  verbosity: between(0, 2 ** 31 - 1),
  install_only: boolean,
  ignore_failed_clean: boolean,
  registry: oneOf('true', 'http', 'tls', 'false'),
  registry_image: image.optional(),
  registry_name: matching(/^[a-z\d]([a-z\d.-]{0,61}[a-z\d])?$/i, 'a host name').optional(),
  registry_enable_delete: boolean,
  registry_port: between(1, 65_535).optional(),
  cloud_provider: boolean,
  workers: between(0, 100).optional(),
  kubernetes_version: matching(/^v?1\.\d+(\.\d+)?$/, 'a version such as 1.36 or 1.36.4').optional(),
  kind_url: url.optional(),
  kind_sha256: sha256.optional(),
  kubectl_url: url.optional(),
  kubectl_sha256: sha256.optional(),
  kubectl_image: matching(/^\w[\w.:/-]*@sha256:[\da-f]{64}$/, 'an image named by digest: NAME@sha256:...').optional(),
  registry_tls_port: between(1, 65_535).optional(),
  registry_trust: boolean,
  load_images: lines.default([]),
  existing: oneOf('refuse', 'reuse', 'replace'),
  tune: boolean,
  checks: lines.default([]),
  helmreleases: lines
    .pipe(
      z.array(
        matching(/^([a-z\d*-]+\/)?[a-z\d.*-]+$/, '[namespace/]name on each line, in lower case, with * as a wildcard'),
      ),
    )
    .default([]),
  guards: oneOf('fail', 'strict', 'warn', 'off'),
  audit: boolean,
  diagnostics: oneOf('failure', 'always', 'never'),
  reveal: boolean,
  baseline: boolean,
  test_reports: lines.default([]),
  job_matrix: z.string(),
} satisfies Record<Exclude<InputName, 'job_status'>, z.ZodType>);

/** The inputs, typed, under their own names. */
export type Settings = z.output<typeof schema>;

/** Throws an InputError that names every input that is wrong. */
export function parseSettings(raw: RawInputs): Settings {
  // Indentation means something in an inline config.
  const given = (name: InputName) =>
    name === 'config' && raw.config?.trim().includes('\n') ? raw.config : raw[name]?.trim();
  const parsed = schema.safeParse(
    Object.fromEntries(inputNames.map((name) => [name, given(name) || inputs[name].default])),
  );
  if (parsed.success) return parsed.data;
  throw new InputError(
    ...parsed.error.issues.map(({ path, message }) => {
      const name = path[0] as InputName;
      // An address may hold a password.
      const value = name.endsWith('_url') ? 'this value' : JSON.stringify(given(name)?.slice(0, 200));
      return { subject: name, message: `${value} cannot be used. Expected ${message}.` };
    }),
  );
}
