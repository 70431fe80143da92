import type { Cause } from '../base/cause.ts';
import type { Evidence } from '../base/finding.ts';
import { partsOf, shortSubject } from '../base/subject.ts';
import { counted, listed } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import { beforeLastStep } from '../failures/job-requests.ts';
import type { Scene } from '../failures/scene.ts';
import { foldKey } from '../history/logs/digest.ts';
import type { Tracked } from '../history/objects.ts';
import { resourceOf } from '../history/requests/requests.ts';
import type { Span } from '../history/spans.ts';
import { isWrite } from '../recording/sources/audit-event.ts';
import type { ReducedObject } from './baseline.ts';
import { existsAt, fieldsAt, subjectOfReduced, type Comparison, type Stretch } from './comparison.ts';
import { contrast, fieldDifferences, type FieldDifference } from './field-differences.ts';
import { writeOf } from './reduce.ts';
import { gistOf } from './roles.ts';

/** How the failed run differs from the green one. */
export interface Differences extends Pick<Cause, 'field'> {
  /** Each stands alone. */
  sentences: string[];
  evidence: Evidence[];
}

const most = { objects: 2, fields: 3 };

/** What was asked for says more than a status, and a condition's status and reason more than the rest of it. */
const dullness = ({ path }: FieldDifference): number =>
  /^status\b/.test(path) ? 1 + Number(/\.(message|observedGeneration)$/.test(path)) : 0;

const blamedField = (difference?: FieldDifference): Cause['field'] =>
  difference?.red === undefined || typeof difference.red === 'object'
    ? undefined
    : { key: difference.path.replace(/.*\./, ''), value: String(difference.red) };

/** For the object that has a problem: how what it was asked to be differs. */
export function differencesOfObject(comparison: Comparison, object: Tracked, at: number, subject: string): Differences {
  const red = comparison.red.objects.findLast(
    (each) =>
      each.resource === object.resource &&
      each.namespace === object.namespace &&
      each.name === object.name &&
      existsAt(each, at),
  );
  const all = { since: 0, until: Infinity };
  const candidates = comparison.counterpartsOf(object).map((green) => {
    const alive = { since: 0, until: (green.gone?.at ?? Infinity) - 1 };
    const found = red ? fieldDifferences(comparison, [red, { ...all, until: at }], [green, alive]) : [];
    // It may have been that in the green run too, before an upgrade.
    const wasEver = ({ path, red: value }: FieldDifference) =>
      green.versions.some(({ at, set }) =>
        typeof value === 'object'
          ? Object.keys(set).some((each) => each.startsWith(path))
          : fieldsAt(green, at).get(path) === value,
      );
    return found.filter((each) => !/^(status|metadata)\b/.test(each.path) && !wasEver(each));
  });
  const [fewest = []] = candidates.sort((a, b) => a.length - b.length);
  // Many differences are another install, and point at nothing.
  const told = fewest.length > 2 * most.fields ? [] : fewest.slice(0, most.fields);
  return {
    sentences: told.map(
      (each) =>
        `${object.ref.subject === subject ? 'Its' : `In ${shortSubject(object.ref.subject)},`} ${contrast(each)}`,
    ),
    evidence: [],
  };
}

/** From the test's last writes on: a difference over the whole test would hide that this write got no answer. */
export function differencesOfScene(
  comparison: Comparison,
  scene: Scene,
  { test, subject: own, isExplained }: { test?: string; subject: string; isExplained?: boolean },
): Differences {
  const writes = scene.writes.map(writeOf);
  const answered = beforeLastStep(writes);
  const stretch = comparison.stretchFor(test, writes, answered);
  const last = writes.at(-1);
  // Its write was the last thing that the test did.
  const refusal = last && isWrite(scene.look.request) && comparison.refusalOf(test, writes);
  if (refusal) return { sentences: [`In the last green run that write was refused: ${refusal}`], evidence: [] };
  if (!stretch || !last) return { sentences: [], evidence: [] };
  const redSpan = { since: writes[Math.min(answered, writes.length - 1)]?.at ?? last.at, until: scene.until };
  // That the green run's controller happened to be quicker than a test that does not wait is no difference.
  const isAnswerDue = scene.until - last.at >= 2000;
  const { request } = scene.look;
  const isAsserted = ({ resource, namespace, name }: ReducedObject) =>
    resource === resourceOf(request) &&
    (request.namespace ?? namespace) === namespace &&
    (request.name ?? name) === name;

  const pairs = pairsOf(comparison, stretch, redSpan, scene).sort(
    (a, b) => Number(isAsserted(b.named)) - Number(isAsserted(a.named)),
  );
  const found = pairs.flatMap(({ green, red, named }) => {
    const full = subjectOfReduced(named);
    const subject = full === own ? 'it' : named.namespace === partsOf(own).namespace ? shortSubject(full) : full;
    const after = (at: number) =>
      at > stretch.anchor.at ? `, ${formatDuration(at - stretch.anchor.at)} after that write of the test` : '';
    const did = (what: string, { at, workload }: { at: number; workload?: string }) =>
      `In the last green run ${workload ? `${shortSubject(workload)} ${what} ${subject}` : `${subject} was ${what}`}${after(at)}`;
    const [isThere, wasThere] = [red && existsAt(red, redSpan.until), green && existsAt(green, stretch.until)];
    const [made] = green?.versions ?? [];
    if (!isThere && wasThere && made) {
      if (made.at < stretch.since ? !isAsserted(named) : !isAnswerDue) return [];
      const wasKept = made.at < stretch.since && red !== undefined;
      return {
        sentence: wasKept ? `In the last green run ${subject} stayed` : `${did('created', made)}; here it is missing`,
      };
    }
    if (isThere && green?.gone && !wasThere)
      return isAnswerDue ? { sentence: `${did('deleted', green.gone)}; here it is still there` } : [];
    if (isThere && !green)
      return isAsserted(named) ? { sentence: `In the last green run ${subject} did not exist` } : [];
    const fields = red && green ? fieldDifferences(comparison, [red, redSpan], [green, stretch], isAnswerDue) : [];
    // A status follows from what was asked for.
    const asked = fields.filter((each) => dullness(each) === 0);
    const telling = asked.length > 0 || !isAsserted(named) ? asked : fields.sort((a, b) => dullness(a) - dullness(b));
    const writer = green?.versions.findLast(
      ({ at, set }) =>
        at >= stretch.since &&
        at <= stretch.until &&
        Object.keys(set).some((path) => comparison.roleOf(path).startsWith(comparison.roleOf(telling[0]?.path))),
    );
    const verb = telling[0]?.green === undefined ? 'removed' : 'set';
    const by = writer?.workload ? ` (there ${shortSubject(writer.workload)} ${verb} that${after(writer.at)})` : '';
    const told = telling.slice(0, most.fields);
    const rest =
      telling.length > told.length ? `; ${counted(telling.length - told.length, 'more field')} also differed` : '';
    const sentence = `${subject === 'it' ? 'Its' : `In ${subject},`} ${told.map((each, index) => contrast(each) + (index === 0 ? by : '')).join('; ')}${rest}`;
    const isWritten = comparison.keyOf(named) === comparison.keyOf(last) && asked.length > 0;
    return telling.length > 0
      ? { sentence, isWritten, field: subject === 'it' ? blamedField(telling[0]) : undefined }
      : [];
  });

  // Whether a webhook's patch is empty can depend on timing, as when it adds an empty status.
  const mutators = found.some((each) => 'isWritten' in each && each.isWritten) ? stretch.anchor.mutatedBy : [];
  const unmutated = mutators?.filter((webhook) => !last.mutatedBy?.includes(webhook)) ?? [];
  const sentences = [
    ...found.slice(0, isExplained ? 0 : most.objects).map(({ sentence }) => sentence),
    ...(unmutated.length > 0
      ? [`In the last green run the webhook ${listed(unmutated)} changed the test's last write; here it did not`]
      : []),
    ...lostWatches(comparison, scene),
  ];
  return {
    sentences,
    field: found[0] && 'field' in found[0] ? found[0].field : undefined,
    evidence: lineDifferences(comparison, pairs, stretch, redSpan),
  };
}

interface Pair {
  green?: ReducedObject;
  red?: ReducedObject;
  /** With the names that it has, or would have, in the failed run. */
  named: ReducedObject;
}

/** What the test looked at, what it wrote last, and what a workload wrote in the green stretch. */
function pairsOf(comparison: Comparison, stretch: Stretch, redSpan: Span, { look: { request } }: Scene): Pair[] {
  const redNames = new Map([...stretch.namespaces].map(([red, green]) => [green, red]));
  const isIn = (span: Span) => (event?: { at: number; workload?: string }) =>
    event?.workload !== undefined && event.at >= span.since && event.at <= span.until;
  const lived = (object: ReducedObject, { since, until }: Span) =>
    (object.versions[0]?.at ?? Infinity) <= until && (object.gone?.at ?? Infinity) >= since;
  const isLookedAt = ({ resource, namespace, name }: ReducedObject) =>
    resource === resourceOf(request) &&
    (!request.name || comparison.roleOf(name) === comparison.roleOf(request.name)) &&
    (!request.namespace ||
      (stretch.namespaces.has(request.namespace)
        ? redNames.get(namespace) === request.namespace
        : comparison.roleOf(namespace) === comparison.roleOf(request.namespace)));
  // A made-up namespace that none of the test's writes shows may be another test's.
  const isCertain = (object: ReducedObject) =>
    redNames.has(object.namespace) || !comparison.roleOf(object.namespace).includes('*') || isLookedAt(object);
  const greens = comparison.green.objects.filter(
    (each) =>
      lived(each, stretch) &&
      isCertain(each) &&
      (isLookedAt(each) ||
        comparison.keyOf(each) === comparison.keyOf(stretch.anchor) ||
        [...each.versions, each.gone].some(isIn(stretch))),
  );
  const reds = Map.groupBy(
    comparison.red.objects.filter((each) => (each.versions[0]?.at ?? Infinity) <= redSpan.until),
    (each) => comparison.keyOf(each),
  );
  const pairs = [...Map.groupBy(greens, (each) => `${comparison.keyOf(each)} ${each.namespace}`).values()].flatMap(
    (alike): Pair | [] => {
      const green = alike.findLast((each) => existsAt(each, stretch.until)) ?? alike.at(-1);
      if (!green) return [];
      const namespace =
        redNames.get(green.namespace) ?? (isLookedAt(green) ? request.namespace : undefined) ?? green.namespace;
      const ofRole = reds
        .get(comparison.keyOf({ ...green, namespace }))
        ?.filter((each) => each.namespace === namespace);
      const namesakes = ofRole?.filter(({ name }) => name === green.name) ?? [];
      const candidates = namesakes.length > 0 ? namesakes : (ofRole ?? []);
      const red = candidates.findLast((each) => existsAt(each, redSpan.until)) ?? candidates.at(-1);
      return {
        green,
        red,
        named: red ?? { ...green, namespace, name: (isLookedAt(green) && request.name) || green.name },
      };
    },
  );
  const extra = comparison.red.objects.filter(
    (red) =>
      red.resource === resourceOf(request) &&
      red.namespace === request.namespace &&
      (request.name ?? red.name) === red.name &&
      existsAt(red, redSpan.until) &&
      red.versions.some(isIn(redSpan)) &&
      !pairs.some((pair) => pair.red === red),
  );
  const comesLater = (red: ReducedObject) =>
    comparison.counterpartsOf(red).some((green) => lived(green, { since: stretch.since, until: stretch.until + 2000 }));
  return [...pairs, ...extra.filter((red) => !comesLater(red)).map((red) => ({ red, named: red }))];
}

function lostWatches({ green, red, roleOf }: Comparison, { controllers, writes, look }: Scene): string[] {
  const concerned = new Set([...writes, look.request].map(resourceOf));
  return controllers.flatMap(({ subject }) => {
    const [before = [], now = []] = [green, red].map(({ watches }) =>
      watches.flatMap(({ workload, resource }) => (roleOf(workload) === roleOf(subject) ? resource : [])),
    );
    const lost = before.filter((resource) => concerned.has(resource) && !now.includes(resource));
    return lost.length > 0
      ? `In the last green run ${shortSubject(subject)} watched ${listed(lost)}; here it does not`
      : [];
  });
}

function lineDifferences({ roleOf }: Comparison, pairs: Pair[], stretch: Stretch, redSpan: Span): Evidence[] {
  const keyOf = ({ text }: { text: string }) => gistOf(roleOf(foldKey(text)));
  const within = (object: ReducedObject | undefined, { since, until }: Span) =>
    object?.lines.filter(({ at }) => at >= since && at <= until) ?? [];
  const only = (lines: ReducedObject['lines'], others: ReducedObject['lines']) =>
    lines.filter((line) => !others.some((other) => keyOf(other) === keyOf(line)));
  return pairs
    .flatMap(({ red, green }): Evidence[] => [
      ...only(within(red, redSpan), green?.lines ?? []).map(({ at, text }) => ({
        source: 'log' as const,
        at,
        text: `not in the last green run: ${text}`,
      })),
      ...only(within(green, stretch), within(red, redSpan)).map(({ text }) => ({
        source: 'log' as const,
        text: `only in the last green run: ${text}`,
      })),
    ])
    .filter(({ text }, index, all) => all.findIndex((each) => each.text === text) === index)
    .slice(0, 3);
}
