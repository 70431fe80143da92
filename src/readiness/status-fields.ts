import { isFields, type Fields } from '../base/fields.ts';
import { conventions } from './conventions.ts';
import { hasWord, toneOf, wordsOf, type Tone } from './words.ts';

/** A status, or a map somewhere in it. */
export interface Part {
  /** Such as `status.parents[0]`. */
  path: string;
  depth: number;
  fields: Fields;
}

/** What one field says. `text` reads on from "it". */
export interface Sign {
  tone: Tone | undefined;
  text: string;
}

const deepest = 3;

export const isConditionsField = (key: string): boolean => wordsOf(key).at(-1) === 'conditions';

/** The status itself comes first. */
export function partsOf(fields: Fields, path = 'status', depth = 0): Part[] {
  const inner = Object.entries(depth < deepest ? fields : {}).flatMap(([key, value]) => {
    if (typeof value !== 'object' || isConditionsField(key) || hasWord(key, conventions.unreadFields)) return [];
    const items: [string, unknown][] = Array.isArray(value)
      ? value.map((item, index) => [`${key}[${index}]`, item])
      : [[key, value]];
    return items.flatMap(([name, item]) => (isFields(item) ? partsOf(item, `${path}.${name}`, depth + 1) : []));
  });
  return [{ path, depth, fields }, ...inner];
}

export const hasField = (fields: Fields, names: ReadonlySet<string>): boolean =>
  Object.entries(fields).some(([key, value]) => Boolean(value) && names.has(wordsOf(key).join('_')));

export const isPhaseField = (key: string): boolean => {
  const words = wordsOf(key);
  const isWish = words.some((word) => ['desired', 'target', 'previous'].includes(word));
  return conventions.phaseFields.has(words.at(-1) ?? '') && !isWish;
};

/** `phase: Running`, `health: red` and the like. */
export function phasesIn({ path, depth, fields }: Part): (Sign & { phase: string })[] {
  return Object.entries(fields).flatMap(([key, phase]) => {
    if (typeof phase !== 'string' || phase === '' || !isPhaseField(key)) return [];
    const isMain = depth === 0 || /^status\.\w*(health|state|status)$/i.test(path);
    const isOwn = depth === 0 && (key === 'phase' || key === 'state');
    const isUndecided = isMain && conventions.undecided.has(wordsOf(phase).at(-1) ?? '');
    const tone = conventions.step.has(phase.toLowerCase()) ? 'step' : toneOf(phase);
    const isActivity = (word: string) => word.endsWith('ing') && toneOf(word) === undefined;
    const isUnderWay = depth === 0 && !tone && wordsOf(phase).some(isActivity);
    const isAgainst = tone === 'bad' || tone === 'busy';
    const speaksForAll =
      (isMain || (depth === 1 && key === 'health' && !path.endsWith(']'))) &&
      !hasWord(`${path} ${key}`, conventions.stepFields);
    if (!isAgainst && !isUnderWay && !speaksForAll) return [];
    return {
      phase,
      tone: isUnderWay || isUndecided ? 'busy' : tone,
      text: isOwn ? `is in the phase ${phase}` : `has ${path}.${key}: ${phase}`,
    };
  });
}

/** `ready: false`, `aborted: true`, `error: …` and the like. */
export function flagsIn({ path, depth, fields }: Part): Sign[] {
  return Object.entries(fields).flatMap(([key, value]): Sign[] => {
    const words = wordsOf(key);
    const said = (tone: Tone) => [
      { tone, text: `has ${path}.${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}` },
    ];
    if (conventions.errorFields.has(words.join('_'))) {
      const isSet = typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
      return isSet && depth <= 1 && toneOf(String(value)) !== 'good' && value !== 'none' ? said('bad') : [];
    }
    const flag = typeof value === 'string' && /^(true|false)$/i.test(value) ? /^t/i.test(value) : value;
    if (typeof flag !== 'boolean' || hasWord(key, conventions.notices)) return [];
    if (words.filter((word) => word !== 'is' && word !== 'has').length === 1 && toneOf(key) === 'bad')
      return flag ? said('bad') : [];
    const isVerdict =
      toneOf(key) === 'good' &&
      (words.includes('ready') || words.includes('healthy') || (depth <= 1 && isRequiredWord(words)));
    return isVerdict ? said(flag ? 'good' : 'bad') : [];
  });
}

const isRequiredWord = ([word = '', ...rest]: string[]): boolean =>
  rest.length === 0 && (conventions.required.has(word) || conventions.finished.has(word));

/** `readyReplicas` beside `replicas`, `ready` beside `size`, `tasksReady: 1/3` and the like. */
export function countsIn({ path, depth, fields }: Part, spec: Fields = {}): Sign[] {
  const without = (key: string, list: ReadonlySet<string>) => wordsOf(key).filter((word) => !list.has(word));
  const wantedOf = (things: string) =>
    [spec, fields]
      .flatMap((each) => Object.entries(each))
      .find(([key, value]) => {
        const rest = without(key, conventions.wantedCounts).join(' ');
        return typeof value === 'number' && (things ? rest === things : ['', 'replicas'].includes(rest));
      })?.[1] as number | undefined;

  return Object.entries(fields).flatMap(([key, value]): Sign[] => {
    const counted = (have: number, wanted?: number): Sign[] =>
      // A status that has only just been made counts 0 of 0.
      !wanted ? [] : [{ tone: have < wanted ? 'busy' : 'good', text: `has ${path}.${key}: ${have} of ${wanted}` }];
    const [, have, wanted] = /^(\d+)\/(\d+)$/.exec(typeof value === 'string' ? value : '') ?? [];
    if (!have && typeof value !== 'number') return [];
    if (depth === 0 && Number(value) > 0 && countsBrokenThings(key))
      return [{ tone: 'busy', text: `has ${path}.${key}: ${Number(value)}` }];
    const isWorking = hasWord(key, conventions.workingCounts) && toneOf(key) !== 'bad';
    if (have) return isWorking || hasWord(key, conventions.countedThings) ? counted(Number(have), Number(wanted)) : [];
    const things = without(key, conventions.workingCounts).filter((word) => !conventions.wantedCounts.has(word));
    if (!isWorking || !things.every((word) => conventions.countedThings.has(word))) return [];
    if (!wordsOf(key).includes('updated')) return counted(Number(value), wantedOf(things.join(' ')));
    // To be up to date is not yet to work.
    const lacking = counted(Number(value), (wantedOf(things.join(' ')) ?? 0) - partitionIn(spec));
    return lacking.filter(({ tone }) => tone !== 'good');
  });
}

/** `unavailableReplicas` and the like. `failedPods` and `errorCount` may count what is long over. */
function countsBrokenThings(key: string): boolean {
  const [first = '', ...things] = wordsOf(key);
  const isLack = first === 'degraded' || conventions.workingCounts.has(/^un(.+)/.exec(first)?.[1] ?? '');
  return isLack && things.every((word) => conventions.countedThings.has(word));
}

/** It may be in the middle of an update. Or it only writes the same in two ways, as `1.2` and `v1.2.3`. */
export function revisionsIn({ path, fields }: Part): Sign[] {
  const keysWith = (role: ReadonlySet<string>) =>
    new Map(
      Object.keys(fields)
        .filter((key) => hasWord(key, role))
        .map((key) => [
          wordsOf(key)
            .filter((word) => !role.has(word))
            .join(' '),
          key,
        ]),
    );
  const revisionsUnder = (key: string) =>
    partsOf({ [key]: fields[key] }).flatMap((part) =>
      Object.entries(part.fields).flatMap(([name, value]) =>
        typeof value === 'string' && value && hasWord(name, conventions.revisionFields) ? value : [],
      ),
    );
  const present = keysWith(conventions.presentFields);
  return [...keysWith(conventions.wantedFields)].flatMap(([rest, wantedKey]): Sign[] => {
    const presentKey = present.get(rest);
    if (!presentKey) return [];
    const wanted = revisionsUnder(wantedKey);
    if (wanted.length === 0 || revisionsUnder(presentKey).some((each) => wanted.includes(each))) return [];
    return [{ tone: 'doubtful', text: `has a ${path}.${presentKey} that differs from its ${wantedKey}` }];
  });
}

/** How many pods an update leaves alone, as in a StatefulSet. */
const partitionIn = ({ updateStrategy }: Fields): number =>
  Number(
    partsOf(isFields(updateStrategy) ? updateStrategy : {}).find(({ fields }) => fields.partition)?.fields.partition ??
      0,
  );
