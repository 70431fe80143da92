import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';

const alphanumeric = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';

/** A part of a credential that every escape leaves as it is, so that a leak in any spelling is found. */
export const core = fc.noBias(
  fc.string({ unit: fc.constantFrom(...alphanumeric.split('')), minLength: 14, maxLength: 14 }),
);

const awkward = fc.string({
  unit: fc.constantFrom(...`&<> +/=@:"'\\%!*()~$,;?#é日`.split('')),
  minLength: 2,
  maxLength: 6,
});

export const awkwardValue = fc
  .tuple(core, fc.noBias(awkward), core)
  .map(([start, middle, end]) => ({ value: `${start}&${middle} ${end}`, cores: [start, end] }));

const unicode = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
const goJson = (text: string) => JSON.stringify(text).replaceAll(/[&<>]/g, unicode);
const goQuery = (text: string) =>
  encodeURIComponent(text)
    .replaceAll(/[!'()*]/g, (each) => `%${each.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');

/** How programs print a value. */
export const spellings: Record<string, (value: string) => string> = {
  plain: (value) => value,
  json: JSON.stringify,
  goJson,
  goJsonTwice: (value) => goJson(`{"v":${goJson(value)}}`),
  pythonJson: (value) => JSON.stringify(value).replaceAll(/[^ -~]/g, unicode),
  goQuery: (value) => `GET /login?v=${goQuery(value)}&page=2`,
  form: (value) => new URLSearchParams({ v: value }).toString(),
  component: encodeURIComponent,
  yaml: (value) => `'${value.replaceAll("'", "''")}'`,
  coloured: (value) => `\u001b[1m${value}\u001b[0m`,
};

export interface Planted {
  /** For Secrets: one that stays, one that is deleted, and the old value of one that is changed. */
  secrets: Record<'kept' | 'deleted' | 'rotated', string>;
  /** For variables with secret names. */
  variables: Record<'pod' | 'job', string>;
  /** A new text with every credential, in some order and spelling. It ends with `seen-NAME`. */
  text: (name: string) => string;
  /** Which credentials show in an output. */
  leaksIn: (output: string) => string[];
}

const permutation = (length: number) => fc.shuffledSubarray([...Array(length).keys()], { minLength: length });

/** How one text is put together from five values, three shapes and a key. */
const layout = fc.noBias(
  fc.record({
    spelt: fc.array(fc.constantFrom(...Object.values(spellings)), { minLength: 5, maxLength: 5 }),
    words: permutation(8),
    lines: permutation(3),
    // Long lines get clipped, and the padding moves the cut about.
    paddings: fc.tuple(fc.nat(280), fc.nat(280)),
  }),
);

export async function plantCredentials(seed: number): Promise<Planted> {
  const many = { seed, numRuns: 100 };
  const [values, parts, layouts] = await Promise.all([
    fc.sample(awkwardValue, many),
    fc.sample(core, { ...many, seed: -seed - 1 }),
    fc.sample(layout, many),
  ]);
  const traces = new Map<string, string[]>();
  const known = (name: string) => {
    const { value, cores } = values.pop()!;
    traces.set(name, cores);
    return value;
  };
  const shaped = (name: string, shape: (part: string) => string) => {
    const part = parts.pop()!;
    traces.set(name, [part]);
    return shape(part);
  };
  const secrets = { kept: known('kept'), deleted: known('deleted'), rotated: known('rotated') };
  const variables = { pod: known("a pod's variable"), job: known("the job's variable") };
  const shapes = [
    shaped('web token', (part) => `eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.${part}`),
    shaped('URL', (part) => `postgres://app:${part}@db/app`),
    shaped('assignment', (part) => `password=${part}`),
  ];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString().trim();
  const keyLines = key.split('\n').slice(1, -1);
  traces.set(
    'private key',
    keyLines.map((line) => line.slice(-14)),
  );

  return {
    secrets,
    variables,
    text(name) {
      const { spelt, words, lines, paddings } = layouts.pop()!;
      const all = [
        ...Object.values({ ...secrets, ...variables }).map((value, index) => spelt[index]!(value)),
        ...shapes,
      ];
      const line = (half: 0 | 1) =>
        ['error', '~'.repeat(paddings[half]), ...words.slice(4 * half, 4 * half + 4).map((index) => all[index])].join(
          ' ',
        );
      return [...lines.map((index) => [line(0), line(1), key][index]), `error seen-${name}`].join('\n');
    },
    leaksIn: (output) =>
      [...traces].flatMap(([name, parts]) => (parts.some((part) => output.includes(part)) ? name : [])),
  };
}
