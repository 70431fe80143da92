import type { ScalarTag } from 'yaml';
import { exactInteger } from '../language/values.ts';

type Value = string | number | bigint | boolean | null;

const integer = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const float = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;

/**
 * A scalar without quotes, as kubectl reads it. That is neither YAML 1.2, nor the library's YAML 1.1, which would turn
 * 12:30 into 750 and dates into objects. https://github.com/go-yaml/yaml/blob/v2/resolve.go
 */
function plainValue(text: string): Value {
  if (/^(?:|~|[Nn]ull|NULL)$/.test(text)) return null;
  if (/^(?:[yY]|[Yy]es|YES|[Tt]rue|TRUE|[Oo]n|ON)$/.test(text)) return true;
  if (/^(?:[nN]|[Nn]o|NO|[Ff]alse|FALSE|[Oo]ff|OFF)$/.test(text)) return false;
  if (/^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/.test(text)) {
    throw new Error(`JSON has no ${text}. Put it in quotes`);
  }
  const digits = /^[-+\d]/.test(text) ? text.replaceAll('_', '') : text.replaceAll(/(?<=\d)_(?=\d)/g, '');
  // What is too large for a float, as the commit hash 7e10234 is, stays text.
  return integerOf(digits) ?? (float.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text);
}

function integerOf(text: string): number | bigint | undefined {
  const [, sign, digits] = integer.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const limit = sign === '-' ? 2n ** 63n + 1n : sign === '+' ? 2n ** 63n : 2n ** 64n;
  return size < limit ? exactInteger(sign === '-' ? -size : size) : undefined;
}

/** kubectl reads a key as it does a value, and then writes that as text: `on` becomes "true", and `010` "8". */
export function keyText(text: string): string {
  const value = plainValue(text);
  if (value === null) throw new Error('a key cannot be null. Put it in quotes');
  return typeof value === 'number' && integerOf(text.replaceAll('_', '')) === undefined
    ? goFloat32(value)
    : String(value);
}

/** As strconv.FormatFloat(value, 'g', -1, 32). */
function goFloat32(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return single > 0 ? '.inf' : '-.inf';
  const spellings = Array.from({ length: 9 }, (_, digits) => single.toExponential(digits));
  const shortest = spellings.find((each) => Math.fround(Number(each)) === single) ?? '';
  const exponent = Number(shortest.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.replace(/(?<=e[-+])(?=\d$)/, '0') : String(Number(shortest));
}

const tagged = (name: string, resolve: ScalarTag['resolve']): ScalarTag => ({
  tag: `tag:yaml.org,2002:${name}`,
  resolve,
});

const typed = (name: string, fits: (value: Value) => boolean): ScalarTag =>
  tagged(name, (text) => {
    const value = plainValue(text);
    if (!fits(value)) throw new Error(`the value is no !!${name}`);
    return value;
  });

function binaryText(text: string): string {
  const encoded = text.replaceAll('\n', '');
  const bytes = Buffer.from(encoded, 'base64');
  if (!/^[A-Za-z\d+/]*={0,2}$/.test(encoded) || encoded.length % 4 !== 0) throw new Error('!!binary needs base64');
  return bytes.toString();
}

const isNumber = (value: Value): boolean => typeof value === 'number' || typeof value === 'bigint';

/** For the failsafe schema. Any other tag leaves a scalar text. */
export const kubernetesScalars: ScalarTag[] = [
  { tag: '?', default: true, test: /^/, resolve: plainValue },
  typed('null', (value) => value === null),
  typed('bool', (value) => typeof value === 'boolean'),
  typed('int', (value) => typeof value === 'bigint' || Number.isInteger(value)),
  typed('float', isNumber),
  tagged('binary', binaryText),
];
