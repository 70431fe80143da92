import { beginning } from '../sighting.ts';
import { asMessage } from '../text.ts';
import { millisecondsOf, slack, wallClock, zoneOf, type Stretch } from '../times.ts';
import { failureOf } from './junit-case.ts';
import { dialectOf } from './junit-dialects.ts';
import type { Circumstances, ReportReader } from './report.ts';
import { childrenOf, parseXml, textOf, type Element } from './xml.ts';

const zoned = /(?:Z|[+-]\d\d:?\d\d)$/;

export const readJunit: ReportReader = (text, circumstances) => {
  const root = parseXml(text);
  if (!root) return { tests: [], isCutShort: true };
  const total = millisecondsOf(root.attributes.time);
  const suites = suitesIn(root, { ...root, name: '' }).map(({ element, parent }) => {
    // A case that the file ends in before it has said anything may have had any outcome.
    const cases = childrenOf(element, 'testcase').filter((each) => !each.isCutShort || failureOf(each));
    const dialect = dialectOf(element, cases);
    const stamps = dialect.stamps?.(element);
    const durations = cases.map(({ attributes }) => millisecondsOf(attributes.time));
    const own = stamps === 'start of all' ? 0 : millisecondsOf(element.attributes.time);
    const longest = durations.reduce((most, each) => Math.max(most, each), 0);
    const lasted = own >= longest - 100 && own > 0 ? own : total || durations.reduce((sum, each) => sum + each, 0);
    const { timestamp = '' } = element.attributes;
    return { element, parent, cases, dialect, lasted, timestamp, isStampedAtEnd: stamps === 'end' };
  });

  // The suite that began last is nearest to the time of the file, which may show the zone.
  const [latest] = suites
    .filter(({ timestamp }) => !zoned.test(timestamp) && wallClock(timestamp) > 0)
    .sort((a, b) => wallClock(b.timestamp) - wallClock(a.timestamp));
  const { possible } = circumstances;
  const zone = latest ? zoneOf(wallClock(latest.timestamp), possible, latest.isStampedAtEnd ? 0 : latest.lasted) : 0;
  if (zone === undefined) throw new OtherRun();

  const tests = suites.flatMap(({ dialect, lasted, timestamp, isStampedAtEnd, ...suite }, round) => {
    const stamped = zoned.test(timestamp) ? Date.parse(timestamp) : wallClock(timestamp) - zone;
    const start = isStampedAtEnd ? stamped - lasted : stamped;
    const precision = timestamp.includes('.') ? 0 : 1000;
    const ranIn =
      start > 0
        ? within({ start, end: start + lasted + precision }, possible)
        : unstamped(Math.max(lasted, total), circumstances);
    return dialect.read({ ...suite, ranIn, zone }).map((test) => ({ ...test, round }));
  });

  // kuttl's, for when it could not start.
  const failure = failureOf(root);
  const message = asMessage(failure?.attributes.message || textOf(failure));
  const whole = { ...beginning(root.attributes.name || 'the suite', 0, 'suite'), ...unstamped(total, circumstances) };
  if (failure) tests.push({ ...whole, outcome: 'failed', timing: 'inferred', duration: total, message, round: 0 });
  return { tests, isCutShort: root.isCutShort };
};

/** Its times fit no moment of the recording. */
export class OtherRun extends Error {
  constructor() {
    super('it is from another run: its tests did not run while the cluster was recorded');
  }
}

function suitesIn(element: Element, parent: Element): { element: Element; parent: Element }[] {
  const inner = childrenOf(element, 'testsuite', 'testsuites').flatMap((child) => suitesIn(child, element));
  const holdsOnlySuites = inner.length > 0 || element.name !== 'testsuite';
  return holdsOnlySuites && childrenOf(element, 'testcase').length === 0 ? inner : [{ element, parent }, ...inner];
}

/** No test ends after its report was written. One that seems to was stamped at its end. */
function within({ start, end }: Stretch, possible: Stretch): Stretch {
  if (start > possible.end + slack) return { start, end };
  const excess = end - possible.end;
  return { start: excess > slack ? start - excess : Math.min(start, possible.end), end: Math.min(end, possible.end) };
}

const unstamped = (lasted: number, { possible, isOriginal }: Circumstances): Stretch =>
  isOriginal ? { start: possible.end - lasted, end: possible.end } : possible;
