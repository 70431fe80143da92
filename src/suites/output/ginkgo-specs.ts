// https://github.com/onsi/ginkgo/blob/master/reporters/default_reporter.go
import { failureEnd, outcomeOfSpec, outcomeOfSuite, stamp, wasCalledOff } from '../ginkgo.ts';
import { beginning, sourceAt, type Place, type Sighting } from '../sighting.ts';
import { hasFailed } from '../test.ts';
import { asMessage, withLine } from '../text.ts';
import { millisecondsOf, momentOf, wallClock } from '../times.ts';

const delimiter = '-'.repeat(30);
const suiteStart = /^Running Suite: (.+) - (?:\/.*)$|^\[\d+\] (.+?)(?: \[.*\])? - \d+\/\d+ specs/;
const suiteEnd = /^FAIL!(?: - (.*?))?(?: -- .*)?$/;
const result =
  /(?:[•↺]|^[SP]|^\[[\w ()]+\])(?: PASSED| \[([A-Z]+)\]| \[FLAKEY TEST - TOOK (\d+) ATTEMPTS TO PASS\])?(?: DURING REPETITION #\d+)? \[([\d.]+) seconds\]$/;
const location = /^\s*(?:\[[\w ()]+\] )?(\/.+\.go|\S+\.go):(\d+)$/;
const failureStart = /^ {2}\[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED|ABORTED)\] (.*)/;
const shortFailure = new RegExp(String.raw`^in \[[\w ()]+\] - (.+):(\d+) @ ${stamp}$`);
const nodeType =
  /(?:^TOP-LEVEL | |^)\[(?:It|(?:Just|Report)?(?:Before|After)(?:Each|All)|DeferCleanup(?: \((?:Each|All)\))?)\]/;

interface Failure {
  message: string;
  places: Place[];
  at?: number;
  isWhole: boolean;
}

/** A spec's texts, each followed by its place: one pair, or with -vv one for each container too. */
interface Heading {
  texts: string[];
  pending?: string;
}

/** The specs that Ginkgo names in its output: with -v all that ran, and otherwise those that failed. */
export class GinkgoSpecs {
  readonly #changed: (test: Sighting) => void;
  readonly #since: number;
  /** While it runs. */
  suite?: { name: string; start: number };
  #spec?: Sighting;
  /** Ginkgo's word for the spec's outcome, once it has ended. */
  #state?: string;
  #heading?: Heading;
  #failure?: Failure;

  constructor(since: number, changed: (test: Sighting) => void) {
    this.#since = since;
    this.#changed = changed;
  }

  line(line: string, at: number): 'suite-began' | 'suite-failed' | undefined {
    const [, name, shortName] = suiteStart.exec(line) ?? [];
    if (name ?? shortName) {
      this.suite = { name: name ?? shortName ?? '', start: at };
      this.#spec = undefined;
      return 'suite-began';
    }
    if (!this.suite) return undefined;
    const [hasFailed, reasons = ''] = suiteEnd.exec(line) ?? [];
    if (hasFailed || /SUCCESS! (?:--|\d)/.test(line)) {
      const outcome = outcomeOfSuite(reasons);
      const { name, start } = this.suite;
      const ended = { end: at, duration: at - start, message: asMessage(reasons) };
      if (outcome) this.#changed({ ...beginning(name, start, 'suite'), ...ended, outcome });
      this.suite = undefined;
      return hasFailed ? 'suite-failed' : undefined;
    }
    const [hasEnded, state = 'passed', attempts, seconds] = (line.endsWith(' seconds]') && result.exec(line)) || [];
    if (line === delimiter) {
      this.#spec = this.#state = this.#failure = undefined;
      this.#heading = { texts: [] };
    } else if (hasEnded) this.#finish(state.toLowerCase(), millisecondsOf(seconds), Number(attempts) || undefined, at);
    else if (!this.#readHeading(line, at)) this.#readFailure(line, at);
    return undefined;
  }

  /** Go's own timeout ends the program with no word from Ginkgo. */
  interrupt(at: number): void {
    const spec = this.#spec;
    if (spec?.outcome === 'unfinished') this.#update({ outcome: 'interrupted', end: at, duration: at - spec.start });
    this.suite = undefined;
  }

  #finish(state: string, duration: number, attempts: number | undefined, at: number): void {
    // With -v and one process, the heading came before the spec ran. Otherwise it comes now.
    this.#heading = this.#spec ? undefined : { texts: [] };
    this.#spec ??= beginning('a spec', at);
    this.#state = state;
    if (state === 'passed' || state === 'skipped') this.#failure = undefined;
    // What Ginkgo adds to write a report has no place in a file, and so never gets a name.
    const isLeftOut = this.#heading !== undefined && state === 'passed';
    this.#update({ isLeftOut, suite: this.suite?.name, start: at - duration, end: at, duration, attempts });
    this.#describe(at);
  }

  #readHeading(line: string, at: number): boolean {
    const heading = this.#heading;
    if (!heading) return false;
    const [, file, number] = location.exec(line) ?? [];
    if (file && (heading.pending !== undefined || heading.texts.length > 0)) {
      if (heading.pending !== undefined) heading.texts.push(heading.pending);
      heading.pending = undefined;
      this.#spec ??= beginning('', at);
      this.#update({
        name: nameOf(heading.texts),
        isLeftOut: false,
        suite: this.suite?.name,
        places: sourceAt(file, number),
      });
      return true;
    }
    const isNext = heading.pending === undefined && line.search(/\S/) === 2 * heading.texts.length;
    // A text may have line breaks. Before a result, what follows a delimiter may be any output.
    const goesOn = this.#state !== undefined && heading.texts.length === 0 && line !== '';
    if ((isNext || goesOn) && !failureStart.test(line)) {
      heading.pending = withLine(heading.pending ?? '', line.trim()).trim();
      return true;
    }
    this.#heading = undefined;
    return false;
  }

  #readFailure(line: string, at: number): void {
    if (!this.#spec) return;
    const moment = (wall?: number) => wall && momentOf(wall, { start: this.#since, end: at });
    const failure = this.#failure;
    const [, message] = failureStart.exec(line) ?? [];
    const [isShort, file, number, time = ''] = shortFailure.exec(message ?? '') ?? [];
    if (/^\s*Attempt #\d+ Failed\. +Retrying/.test(line)) this.#failure = undefined;
    else if (isShort)
      this.#failure ??= { message: '', places: sourceAt(file, number), at: moment(wallClock(time)), isWhole: true };
    else if (message !== undefined && !failure?.message) this.#failure = { message, places: [], isWhole: false };
    else if (failure?.isWhole === false) {
      const end = failureEnd(line);
      if (end) Object.assign(failure, { places: end.places, at: moment(end.wall), isWhole: true });
      else failure.message = withLine(failure.message, line.replace(/^ {2}/, ''));
    } else if (failure?.message === 'Test Panicked' && line.trim()) failure.message += `: ${line.trim()}`;
    else return;
    this.#describe(at);
  }

  #describe(at: number): void {
    const [spec, failure] = [this.#spec, this.#failure];
    if (!spec) return;
    // A spec that is killed during its clean-up gets no result.
    const state = this.#state ?? (failure && 'failed');
    const outcome = wasCalledOff(failure?.message)
      ? 'skipped'
      : state
        ? outcomeOfSpec(state, failure?.message)
        : 'unfinished';
    const told = hasFailed({ outcome }) ? failure : undefined;
    if (!this.#state) this.#update({ end: at, duration: at - spec.start });
    const places = [...(told?.places ?? []), ...spec.places.slice(-1)];
    this.#update({ outcome, message: asMessage(told?.message), failedAt: told?.at, places });
  }

  #update(change: Partial<Sighting>): void {
    if (this.#spec) this.#changed(Object.assign(this.#spec, change));
  }
}

/** As in Ginkgo's JUnit: the texts, and then the labels. The heading also marks the node that failed. */
function nameOf(texts: string[]): string {
  const parts = texts.map((text) => {
    const own = text.replace(nodeType, '').trim();
    const [, words = own, labels] = (texts.length > 1 && /^(.+) \[([^\]]+)\]$/.exec(own)) || [];
    return { words, labels };
  });
  const labels = parts.flatMap((part) => part.labels ?? []).join(', ');
  return [...parts.map(({ words }) => words), labels && `[${labels}]`].filter(Boolean).join(' ');
}
