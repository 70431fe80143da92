import { isFields, type Fields } from '../base/fields.ts';
import type { KubeObject } from '../kube/objects.ts';
import {
  conditionsIn,
  generationIn,
  isOpen,
  newestGeneration,
  objectionsAmong,
  raisesDoubt,
  speaksFor,
  summaryOf,
  type ReadCondition,
} from './conditions.ts';
import { conventions } from './conventions.ts';
import { neverGetsStatus, statusOf, type Expectation } from './expectation.ts';
import { parentsIn } from './parents.ts';
import {
  countsIn,
  flagsIn,
  hasField,
  isConditionsField,
  partsOf,
  phasesIn,
  revisionsIn,
  type Part,
} from './status-fields.ts';
import { cannotTell, conditionText, failed, notYet, ready, type Readiness } from './verdict.ts';
import { hasWord, namesFault, wordsOf } from './words.ts';

// Some kinds have conditions only for their faults, as an Application of Argo CD does.
const timeForConditions = 60_000;

/** It is ready if something in its status says so, and nothing says otherwise. */
export function customResourceReadiness(object: KubeObject, expected: Expectation, now?: number): Readiness {
  const reading = readingOf(object, expected);
  const isBlank = Object.keys(reading.status).length === 0;
  const verdict = isBlank
    ? cannotTell('has no status')
    : (whatSpeaksAgainst(reading) ?? whatSpeaksFor(reading, expected));
  if (verdict.is !== 'unknown') return verdict;
  if (neverGetsStatus(object)) return cannotTell('never gets a status');
  if (isBlank) return expected.status ? notYet('has no status yet') : verdict;
  const isNew = (now ?? Infinity) - Date.parse(object.metadata.creationTimestamp ?? '') < timeForConditions;
  return expected.conditions && reading.own.length === 0 && isNew ? notYet('has no conditions yet') : verdict;
}

type Reading = ReturnType<typeof readingOf>;

/** All that the status says. `own` and `phases` are those at its top. */
function readingOf(object: KubeObject, expected: Expectation) {
  const status = statusOf(object);
  const given = (object as { spec?: unknown }).spec;
  const spec = isFields(given) ? given : {};
  const own = conditionsIn(status.conditions);
  const top = { path: 'status', depth: 0, fields: status };
  const phases = phasesIn(top);
  // A run that has succeeded may list attempts that did not.
  const hasFinished = phases.some(({ phase, tone }) => tone === 'good' && hasWord(phase, conventions.finished));
  const parts = hasFinished && hasField(status, conventions.endFields) ? [] : partsOf(status).slice(1);
  const { leftovers, unanswered } = parentsIn(parts, spec, object.metadata.generation);
  const inner = parts.filter((part) => !leftovers.includes(part));
  const lists = [top, ...inner].flatMap(conditionListsIn);

  const hasNoCount = expected.readyReplicas && 'replicas' in status && !('availableReplicas' in status);
  const counts = countsIn({ ...top, fields: { ...(hasNoCount && { readyReplicas: 0 }), ...status } }, spec);
  // That one part works does not show that the whole does.
  const ofParts = inner.flatMap((part) => [...flagsIn(part), ...countsIn(part)]).filter(({ tone }) => tone !== 'good');
  const signs = [
    ...phases,
    ...inner.flatMap(phasesIn),
    ...flagsIn(top),
    ...counts,
    ...ofParts,
    ...unanswered,
    ...[top, ...inner].flatMap(revisionsIn),
  ];
  return { status, spec, own, lists, phases, signs, isStale: isOfEarlierGeneration(object, status, lists) };
}

function whatSpeaksAgainst({ status, spec, own, lists, phases, signs, isStale }: Reading): Readiness | undefined {
  const objections = lists.flatMap(objectionsAmong);
  const sign = signs.find(({ tone }) => tone === 'bad') ?? signs.find(({ tone }) => tone === 'busy');
  if (!sign && objections.length === 0)
    return isStale
      ? notYet(own.length > 0 ? 'has a status from before its last change' : 'has not been reconciled')
      : undefined;

  const isOnlyUnavailable = objections.every(
    ({ type, reason = '' }) => type === summaryOf(own)?.type && !namesFault(reason),
  );
  if (spec.replicas === 0 && !sign && !isStale && isOnlyUnavailable) return cannotTell('is scaled to zero');
  const headline = objections.length === 0 || phases.some((phase) => phase === sign) ? sign?.text : undefined;
  return (!isStale && hasFailedForGood(status, own, phases) ? failed : notYet)(headline ?? 'is not ready', objections);
}

function whatSpeaksFor({ status, own, lists, phases, signs }: Reading, expected: Expectation): Readiness {
  const doubt = signs.find(({ tone }) => tone === 'doubtful');
  const pause = own.find(raisesDoubt);
  if (doubt) return cannotTell(doubt.text);
  if (pause) return cannotTell(`has ${conditionText(pause)}`);
  if (summaryOf(own)) return ready;

  const hasGoodPhase = phases.some(({ tone }) => tone === 'good');
  if (expected.readyCondition && !hasGoodPhase) return notYet('has no Ready condition yet, as others of its kind do');
  // With no summary, one good sign does not outweigh another that cannot be read.
  const strange = phases.find(({ tone }) => tone === undefined);
  if (strange && !hasGoodPhase) return cannotTell(`${strange.text}, which follows no convention`);
  const open = own.find(isOpen);
  if (open && !hasGoodPhase) return cannotTell(`has ${conditionText(open)}`);
  const mayFinish = Boolean(expected.finishes) || hasField(status, conventions.startFields);
  if (mayFinish && phases.some(({ phase }) => wordsOf(phase)[0] === 'running'))
    return cannotTell('is running, and may be meant to finish');
  const isVouchedFor = lists.flat().some(speaksFor) || signs.some(({ tone }) => tone === 'good');
  return isVouchedFor ? ready : cannotTell('has a status that cannot be interpreted');
}

const conditionListsIn = ({ fields }: Part): ReadCondition[][] =>
  Object.entries(fields).flatMap(([key, value]) => (isConditionsField(key) ? [conditionsIn(value)] : []));

const isEarlier = ({ metadata }: KubeObject, observed?: number): boolean =>
  observed !== undefined && observed < (metadata.generation ?? 0);

function isOfEarlierGeneration(object: KubeObject, status: Fields, lists: ReadCondition[][]): boolean {
  const own = conditionsIn(status.conditions);
  // Conditions further down may be copies from other objects, which have their own generations.
  const observed = generationIn(status) ?? newestGeneration(own.length > 0 ? own : lists.flat());
  return isEarlier(object, observed) || isEarlier(object, summaryOf(own)?.observedGeneration);
}

/** A controller mostly tries again, whatever it reports. It does not once it has stalled, or once a run has ended. */
function hasFailedForGood(status: Fields, conditions: ReadCondition[], phases: { phase: string }[]): boolean {
  const has = (type: string, value: string) => conditions.some((each) => each.type === type && each.status === value);
  // https://github.com/kubernetes-sigs/cli-utils/tree/master/pkg/kstatus#conditions
  if (has('Stalled', 'True')) return !has('Reconciling', 'True');
  return (
    hasField(status, conventions.endFields) &&
    (has('Failed', 'True') || has('Succeeded', 'False') || phases.some(({ phase }) => namesFault(phase)))
  );
}
