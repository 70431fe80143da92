import { isFields, type Fields } from '../base/fields.ts';
import type { Condition } from '../kube/objects.ts';
import { conventions } from './conventions.ts';
import { hasWord, namesFault, toneOf, wordsOf } from './words.ts';

/** Some write it as a string. One that is no number is a hash, and says nothing. */
export const generationIn = ({ observedGeneration: given }: Fields): number | undefined =>
  typeof given === 'number' || (typeof given === 'string' && /^\d+$/.test(given)) ? Number(given) : undefined;

export type ReadCondition = Condition & { severity?: string };

const textOf = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);

/** A list or a map of conditions. What has another shape is passed over. */
export function conditionsIn(value: unknown): ReadCondition[] {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  const all = entries.flatMap(([key, item]): ReadCondition[] => {
    if (!isFields(item)) return [];
    const type = textOf(item.type) ?? (Array.isArray(value) ? undefined : key);
    // A condition with no status holds for as long as it is listed.
    const { status = 'True' } = item;
    if (!type || (typeof status !== 'string' && typeof status !== 'boolean')) return [];
    return [
      {
        type,
        status: ['True', 'False'].find((each) => each.toLowerCase() === String(status).toLowerCase()) ?? String(status),
        reason: textOf(item.reason),
        message: textOf(item.message),
        severity: textOf(item.severity),
        observedGeneration: generationIn(item),
        lastTransitionTime: textOf(item.lastTransitionTime),
      },
    ];
  });
  // Some controllers append to the list, so the last of a type counts. Some never take one back: theirs is a log.
  const latest = [...new Map(all.map((each) => [each.type, each])).values()];
  return latest.length < all.length && all.every(({ status }) => status === 'True') ? all.slice(-1) : latest;
}

export function newestGeneration(conditions: ReadCondition[]): number | undefined {
  const generations = conditions.flatMap(({ observedGeneration }) => observedGeneration ?? []);
  return generations.length > 0 ? generations.reduce((a, b) => Math.max(a, b)) : undefined;
}

export const summaryOf = (conditions: ReadCondition[]): ReadCondition | undefined =>
  conventions.summaries
    .map((summary) => conditions.find(({ type }) => type.toLowerCase() === summary.toLowerCase()))
    .find(Boolean);

/** Without its maker's domain. */
const nameOf = ({ type }: Condition): string => type.slice(type.lastIndexOf('/') + 1);

const isNotice = (condition: Condition): boolean => hasWord(nameOf(condition), conventions.notices);

const isRequired = (name: string): boolean =>
  hasWord(name, conventions.required) || hasWord(name, conventions.finished);

/** Whether it shows that the object works. */
export function speaksFor(condition: Condition): boolean {
  if (condition.status !== 'True' || isNotice(condition)) return false;
  const tone = toneOf(nameOf(condition));
  return tone
    ? tone === 'good' && isRequired(nameOf(condition))
    : hasWord(condition.reason ?? '', conventions.finished);
}

export const raisesDoubt = (condition: Condition): boolean =>
  condition.status === 'True' && !isNotice(condition) && toneOf(nameOf(condition)) === 'doubtful';

/** It is not true, and names neither a fault nor work, so it may be one that has to become true. */
export const isOpen = (condition: Condition): boolean =>
  condition.status !== 'True' &&
  !isNotice(condition) &&
  !hasWord(condition.reason ?? '', conventions.excuses) &&
  !['bad', 'busy', 'doubtful'].includes(toneOf(nameOf(condition)) ?? '');

const isOvertaken = ({ lastTransitionTime = '' }: Condition, summary?: Condition): boolean =>
  summary?.status === 'True' && Date.parse(lastTransitionTime) < Date.parse(summary.lastTransitionTime ?? '');

/** Those that say that the object is not ready, the most specific first. */
export function objectionsAmong(conditions: ReadCondition[]): ReadCondition[] {
  const summary = summaryOf(conditions);
  const isVouchedFor = conditions.some(speaksFor);

  const objects = (condition: ReadCondition): boolean => {
    const { type, status, reason = '', severity } = condition;
    const name = nameOf(condition);
    const tone = toneOf(name);
    if (isNotice(condition)) return false;
    if (!['True', 'False', 'Unknown', ''].includes(status) && condition !== summary)
      return ['bad', 'busy'].includes(toneOf(status) ?? '');
    if (status === 'True') {
      if (tone !== 'busy') return tone === 'bad' || (condition === summary && namesFault(reason));
      // A Deployment's `Progressing` stays true for good, and others copy that.
      if (type === 'Progressing') return reason ? toneOf(reason) !== 'good' : !isVouchedFor;
      return type === 'Reconciling' || !(toneOf(reason) === 'good' || isOvertaken(condition, summary));
    }
    if (type === 'Progressing' && status === 'Unknown') return true;
    if (condition === summary) return true;
    if (tone === 'bad' || tone === 'doubtful' || hasWord(reason, conventions.excuses)) return false;
    // https://knative.dev/docs/serving/spec/knative-api-specification-1.0/#error-signalling
    if (severity === 'Info' && summary?.status === 'True') return false;
    if (namesFault(reason) || (tone === 'good' && isRequired(name))) return true;
    // Where nothing speaks for the object, `Promoted=False` is work that is still to do.
    return !isVouchedFor && tone !== 'busy' && /(ed|able)$/.test(wordsOf(name).at(-1) ?? '');
  };

  // A summary often only says that something else is not ready.
  const rank = (each: Condition) =>
    4 * Number(explainsFault(each)) +
    2 * Number(Boolean(each.message)) +
    (each.status === 'True' ? Number(toneOf(each.type) === 'bad') : Number(each === summary) / 2);
  return conditions.filter(objects).sort((a, b) => rank(b) - rank(a));
}

/** Whether it tells of a fault, and not just of work that is going on. */
export const explainsFault = ({ reason = '', message = '' }: Condition): boolean =>
  namesFault(reason) || namesFault(message) || /\b(must|can't|unknown|not (supported|allowed))\b/i.test(message);
