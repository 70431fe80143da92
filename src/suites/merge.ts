import type { Sighting } from './sighting.ts';
import { hasFailed } from './test.ts';
import { slack } from './times.ts';

interface Known extends Sighting {
  /** Each start of a suite in which it was seen, as `SOURCE/ROUND`. */
  rounds: string[];
  sources: number[];
}

/** One entry for each test that ran, from the sightings of each source. The earliest first. */
export function mergeSightings(sources: Sighting[][]): Sighting[] {
  const all = sources.flatMap((sightings, source) =>
    sightings
      .filter(({ isLeftOut }) => !isLeftOut)
      .map((each): Known => ({ ...each, sources: [source], rounds: [`${source}/${each.round ?? 0}`] })),
  );
  return [...Map.groupBy(all, keyOf).values()]
    .flatMap((namesakes) => withoutRetries(joined(namesakes)))
    .sort((a, b) => a.start - b.start || a.end - b.end);
}

/** Go writes `_` for a space and numbers a repeated name; Ginkgo's labels are in some sources only. */
const keyOf = ({ scope, name, argumentsHash = '' }: Sighting): string =>
  [scope, argumentsHash, name.replaceAll(/ \[[^\]]*\]|#\d+$/g, '').replaceAll(/[\s_]+/g, ' ')].join('\n');

/** Joins the sightings that different sources have of one test. */
function joined(namesakes: Known[]): Known[] {
  const tests: Known[] = [];
  for (const sighting of namesakes) {
    const distance = (other: Known) =>
      Math.abs(other.duration - sighting.duration) +
      (other.timing === 'exact' && sighting.timing === 'exact' ? Math.abs(other.start - sighting.start) : 0) +
      (hasFailed(other) === hasFailed(sighting) ? 0 : slack) +
      (other.name === sighting.name ? 0 : slack);
    const [same] = tests.filter((other) => canBeSame(other, sighting)).sort((a, b) => distance(a) - distance(b));
    if (same) tests[tests.indexOf(same)] = combined(same, sighting);
    else tests.push(sighting);
  }
  return tests;
}

function canBeSame(a: Known, b: Known): boolean {
  const tolerance = a.timing === 'exact' && b.timing === 'exact' ? 100 : slack;
  const overlaps = a.start <= b.end + tolerance && b.start <= a.end + tolerance;
  const [one, other] = [a.suite ?? '', b.suite ?? ''];
  const isOtherSource = !a.sources.some((source) => b.sources.includes(source));
  return a.scope !== 'command' && isOtherSource && overlaps && (one.endsWith(other) || other.endsWith(one));
}

const saysMore = ({ message = '' }: Known, other: Known): boolean =>
  message !== (other.message ?? '') && message.startsWith(other.message ?? '');

function combined(a: Known, b: Known): Known {
  // A known end beats none, a pass after retries the attempt that failed, and a failure chainsaw's "pass".
  const weight = (test: Known) =>
    ['unfinished', 'running'].includes(test.outcome) ? 0 : test.attempts ? 3 : hasFailed(test) ? 2 : 1;
  const [judge, second] = weight(b) > weight(a) || (weight(b) === weight(a) && saysMore(b, a)) ? [b, a] : [a, b];
  const width = ({ timing, start, end }: Known) => (timing === 'exact' ? -1 : end - start);
  const { timing, start, end, duration } = weight(second) > 0 && width(second) < width(judge) ? second : judge;
  const agrees = hasFailed(judge) === hasFailed(second);
  return {
    ...judge,
    ...{ timing, start, end, duration },
    suite: judge.suite ?? second.suite,
    namespace: judge.namespace ?? second.namespace,
    failedAt: judge.failedAt ?? (agrees ? second.failedAt : undefined),
    isUnsure: a.isUnsure && b.isUnsure,
    places: [...judge.places, ...second.places],
    sources: [...a.sources, ...b.sources],
    rounds: [...a.rounds, ...b.rounds],
  };
}

/** A test that failed, and passed when its suite was started again, has passed. */
function withoutRetries(namesakes: Known[]): Known[] {
  const isRetry = (later: Known, failed: Known) =>
    later.outcome === 'passed' &&
    later.name === failed.name &&
    later.suite === failed.suite &&
    later.start > failed.start &&
    later.end > failed.end &&
    !later.rounds.some((round) => failed.rounds.includes(round)) &&
    // Otherwise it failed again, and what passed is a namesake.
    !namesakes.some((other) => hasFailed(other) && other.rounds.some((round) => later.rounds.includes(round)));
  const inOrder = namesakes.toSorted((a, b) => a.start - b.start);
  const byRetry = Map.groupBy(
    inOrder,
    (test) => (hasFailed(test) && inOrder.find((later) => isRetry(later, test))) || test,
  );
  return [...byRetry].map(([last, attempts]) =>
    attempts.length === 1 ? last : { ...last, start: attempts[0]?.start ?? last.start, attempts: attempts.length },
  );
}
