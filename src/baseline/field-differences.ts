import { describeValue, isStatus } from '../failures/values.ts';
import type { Span } from '../history/spans.ts';
import { isCustomKind } from '../kube/discovery.ts';
import type { ReducedObject, Value } from './baseline.ts';
import { existsAt, fieldsAt, type Comparison } from './comparison.ts';

export interface FieldDifference {
  path: string;
  red?: Value | Leaves;
  green?: Value | Leaves;
}

interface LeafDifference {
  path: string;
  red?: Value;
  green?: Value;
  part?: string;
}

/** Of a part that only one run has, by their paths within it. */
type Leaves = Record<string, Value | undefined>;

const isHidden = (value?: Value): boolean => typeof value === 'string' && /\[(hidden \d+|redacted)\]/.test(value);

/** Of a long text, the first line that differs. */
export function contrast({ path, red, green }: FieldDifference): string {
  const [redLines = [], greenLines = []] = [red, green].map((value) =>
    typeof value === 'string' ? value.split('\n') : [],
  );
  const isLong = redLines.length > 1 && greenLines.length > 1;
  const [is, was] = isLong
    ? [redLines.find((line) => !greenLines.includes(line)), greenLines.find((line) => !redLines.includes(line))]
    : [red, green];
  const told = (value?: Value | Leaves) =>
    value === undefined ? undefined : describeValue(typeof value === 'string' ? value.trim() : value);
  if (isLong) return `${path} has ${told(is) ?? 'no line'} where the last green run had ${told(was) ?? 'no line'}`;
  return `${path} is ${told(is) ?? 'not set'}, where in the last green run it was ${told(was) ?? 'not set'}`;
}

/** Fields that have a value at the end of the red span which they never had in the green run, or never got the value that they got there. */
export function fieldDifferences(
  comparison: Comparison,
  [red, redSpan]: [ReducedObject, Span],
  [green, greenSpan]: [ReducedObject, Span],
  isAnswerDue = true,
): FieldDifference[] {
  const { roleOf } = comparison;
  const roleOfValue = (value?: Value | null) => (typeof value === 'string' ? roleOf(value) : (value ?? undefined));
  // A path may hold a name, and the value of a Secret's key only says whether that has changed.
  const byRole = (fields: Map<string, Value>) =>
    new Map(
      [...fields].map(([path, value]) => [
        roleOf(path),
        { path, value: red.kind === 'Secret' && path.startsWith('data.') ? true : value },
      ]),
    );
  const statesOf = (object: ReducedObject, { since, until }: Span) =>
    [since - 1, ...object.versions.map(({ at }) => at).filter((at) => at >= since && at <= until)]
      .filter((at) => existsAt(object, at))
      .map((at) => byRole(fieldsAt(object, at)));
  const [redStates, greenStates] = [statesOf(red, redSpan), statesOf(green, greenSpan)];
  const laterStates = statesOf(green, { since: greenSpan.since, until: Infinity });
  const [now, then] = [redStates.at(-1), greenStates.at(-1)];
  if (!now || !then) return [];
  const start = existsAt(green, greenSpan.since - 1) ? greenStates[0] : undefined;
  // A status that Kubernetes writes only follows the pods, and the green run may have left it half way.
  const isOperators =
    isCustomKind(red.resource) ||
    green.versions.slice(1).some(({ workload, set }) => workload && Object.keys(set).some(isStatus));
  const keys = [...new Set([...now.keys(), ...then.keys()])].filter((key) => isOperators || !isStatus(key));
  // A path with a hidden part may be any that begins as it does.
  const unknown = new Set(keys.filter(isHidden).map((key) => key.replace(/\[(hidden|redacted).*/s, '')));
  // The green run went on as soon as it could. So of a status, only what the red run had when it had got as far is new.
  const reached = [...then].filter(([key]) => isStatus(key));
  const asFar = redStates.find(
    (state) => reached.length > 0 && reached.every(([key, { value }]) => state.get(key)?.value === value),
  );
  const [redPaths = [], greenPaths = []] = [now, then].map((state) => [...state.values()].map(({ path }) => path));
  const differences = keys.flatMap((key): LeafDifference | [] => {
    if ([...unknown].some((start) => key.startsWith(start))) return [];
    const [is, was] = [now.get(key), then.get(key)];
    const hadValue = (states: typeof redStates, value?: Value) =>
      states.some((state) => roleOfValue(state.get(key)?.value) === roleOfValue(value));
    if (isHidden(is?.value) || isHidden(was?.value) || hadValue([now], was?.value)) return [];
    const isAnswer = green.versions.findLast(
      ({ at, set }) => at <= greenSpan.until && (was?.path ?? key) in set,
    )?.workload;
    const isMissing =
      (isAnswerDue || !isAnswer) &&
      !hadValue([start ?? byRole(new Map())], was?.value) &&
      !hadValue(redStates, was?.value);
    const mayBeFurther = isStatus(key)
      ? !asFar || !hadValue([asFar], is?.value)
      : key.startsWith('metadata.finalizers');
    const isNew = !mayBeFurther && !hadValue(laterStates, is?.value);
    const shown = (value?: Value) => (value === true && red.kind === 'Secret' ? 'set' : value);
    if (!isMissing && !isNew) return [];
    const path = is?.path ?? was?.path ?? key;
    const part = is && was ? undefined : partOf(path, is ? greenPaths : redPaths);
    return { path, part, red: shown(is?.value), green: shown(was?.value) };
  });
  return inParts(differences);
}

/** The shortest beginning of the path of which the other run has nothing. The keys of these maps may hold dots. */
function partOf(path: string, others: string[]): string | undefined {
  return [...path.matchAll(/\./g)]
    .map(({ index }) => path.slice(0, index))
    .filter((part) => !/\b(labels|annotations|data|selector|matchLabels)\.|\[[^\]]*$/.test(part))
    .find((part) => !others.some((other) => other.startsWith(part) && /[.[]/.test(other.charAt(part.length))));
}

/** A container or a condition that only one run has is one difference, and not one for each of its fields. */
function inParts(differences: LeafDifference[]): FieldDifference[] {
  return [...Map.groupBy(differences, ({ part, path }) => part ?? path)].flatMap(([path, all]): FieldDifference[] => {
    // What is quoted is cut, so the nearest fields come first.
    all.sort((a, b) => a.path.length - b.path.length);
    const leavesOf = (side: 'red' | 'green') =>
      all[0]?.[side] === undefined
        ? undefined
        : Object.fromEntries(all.map((each) => [each.path.slice(path.length + 1), each[side]]));
    return all.length > 1 ? [{ path, red: leavesOf('red'), green: leavesOf('green') }] : all;
  });
}
