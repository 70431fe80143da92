import { parseDuration } from '../../base/time.ts';
import { beginning, sourceAt, type Sighting } from '../sighting.ts';
import { hasFailed } from '../test.ts';
import { asMessage, longestLine, wholeWords, withoutColours } from '../text.ts';
import { layOut, millisecondsOf, type Stretch } from '../times.ts';
import { GinkgoSpecs } from './ginkgo-specs.ts';
import { GoTests } from './go-tests.ts';
import { LastError } from './last-error.ts';

export const packageResult = /^(ok|FAIL) *\t(\S+)(?:\t([\d.]+)s|\t\(cached\)| \[.* failed\])/;

export interface PackageEnd {
  name: string;
  hasFailed: boolean;
  elapsed: number;
  /** For lines that were not given with the times at which they were printed. */
  ranIn?: Stretch & { isInOrder: boolean };
}

interface Package {
  go: GoTests;
  ginkgo: GinkgoSpecs;
  lastError: LastError;
  tests: Set<Sighting>;
  /** When its first test was heard of. */
  firstAt?: number;
  /** The package as a whole, once it has failed as one. */
  whole?: Sighting;
}

/** Finds the tests in what `go test` and Ginkgo print, line by line as it comes. */
export class OutputReader {
  readonly #since: number;
  readonly #onChange?: (test: Sighting) => void;
  readonly #all = new Set<Sighting>();
  #package: Package;
  #round = 0;
  #lastEnd = -Infinity;

  /** `onChange` is given a test each time that more is known of it. */
  constructor(since: number, onChange?: (test: Sighting) => void) {
    this.#since = since;
    this.#onChange = onChange;
    this.#package = this.#newPackage();
  }

  get tests(): Sighting[] {
    return [...this.#all];
  }

  line(raw: string, at: number, owner?: string): void {
    const line = withoutColours(wholeWords(raw, longestLine));
    const [, word, name = '', seconds] = packageResult.exec(line) ?? [];
    if (word) this.endPackage({ name, hasFailed: word === 'FAIL', elapsed: millisecondsOf(seconds) }, at);
    else this.#readInPackage(line, at, owner);
  }

  #readInPackage(line: string, at: number, owner?: string): void {
    const current = this.#package;
    const { go, ginkgo, lastError } = current;
    if (line.startsWith('panic: test timed out after ')) {
      const message = line.slice('panic: '.length);
      const duration = parseDuration(line.slice(line.lastIndexOf(' ') + 1)) ?? 0;
      const whole = beginning('go test', at - duration, 'suite');
      current.whole = { ...whole, outcome: 'timed-out', end: at, duration, message: asMessage(message) };
      this.#changed(current.whole);
      if (ginkgo.suite) go.suiteFailed();
      ginkgo.interrupt(at);
    }
    const news = ginkgo.line(line, at);
    if (news === 'suite-began') {
      current.firstAt ??= at;
      go.holdsSuite();
    }
    if (news === 'suite-failed') go.suiteFailed();
    go.line(line, at, owner);
    lastError.add(line);
    // Ginkgo's own command, chainsaw and kuttl print no line for the package.
    if (news === 'suite-began' || /^(?:PASS|FAIL)$/.test(line)) this.#round++;
  }

  endPackage({ name, hasFailed: isFailure, elapsed, ranIn }: PackageEnd, at: number): void {
    const { go, tests, firstAt = at, whole, lastError } = this.#package;
    if (whole) whole.name = name;
    const shown = [...tests].filter(({ isLeftOut }) => !isLeftOut);
    for (const test of shown) {
      test.suite ??= test.scope === 'test' ? name : undefined;
      if (test.outcome === 'unfinished') Object.assign(test, { end: at, duration: at - test.start });
    }

    // Given several packages, or no -v, Go prints a package's output at its end, and after that of the one before.
    const wasHeldBack = at - firstAt < Math.min(1000, elapsed / 4);
    const start = firstAt - this.#lastEnd < 100 && wasHeldBack ? this.#since : Math.max(this.#since, at - elapsed);
    const stretch = ranIn ?? { start, end: at, isInOrder: true };
    if (ranIn ?? wasHeldBack) {
      go.forgetMoments();
      const [single, suites] = [shown.filter(isSingle), shown.filter((test) => !isSingle(test))];
      layOut(single, stretch, stretch.isInOrder && !go.hasParallelTests, elapsed);
      layOut(suites, stretch, false);
    }

    if (isFailure && !shown.some((test) => hasFailed(test) && test.outcome !== 'unfinished')) {
      const message = asMessage(lastError.text);
      const [, file, line] = /^(\S+\.go):(\d+):/.exec(message ?? '') ?? [];
      this.#changed({
        ...beginning(name, stretch.start, 'suite'),
        outcome: 'failed',
        timing: (ranIn ?? wasHeldBack) ? 'inferred' : 'exact',
        end: stretch.end,
        duration: elapsed,
        message,
        places: sourceAt(file, line),
      });
    }
    for (const test of shown) this.#changed(test);
    this.#package = this.#newPackage();
    this.#lastEnd = at;
    this.#round++;
  }

  #newPackage(): Package {
    const changed = (test: Sighting) => this.#changed(test);
    return {
      go: new GoTests(changed),
      ginkgo: new GinkgoSpecs(this.#since, changed),
      lastError: new LastError(),
      tests: new Set(),
    };
  }

  #changed(test: Sighting): void {
    test.round ??= this.#round;
    this.#package.firstAt ??= test.end;
    this.#package.tests.add(test);
    this.#all.add(test);
    this.#onChange?.(test);
  }
}

const isSingle = ({ scope }: Sighting): boolean => scope === 'test';
