import { parseDuration } from '../../base/time.ts';
import { beginning, sourceAt, type Place, type Sighting } from '../sighting.ts';
import { hasFailed } from '../test.ts';
import { asMessage } from '../text.ts';
import { millisecondsOf } from '../times.ts';
import { GoLog } from './go-log.ts';

interface Case {
  /** Go's name for it, with those of its parents. */
  path: string;
  test: Sighting;
  log: GoLog;
  hasBegun: boolean;
  hasResult: boolean;
  isParallel: boolean;
}

// A test's own output may lack its last line break, so a mark need not begin its line.
const mark = /=== (RUN|PAUSE|CONT|NAME) +(\S*)$/;
const result = /--- (PASS|FAIL|SKIP): (\S+) \((-?[\d.]+)s\)$/;
const outcomes = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' } as const;

// Both run their tests as subtests of Go's, and log each failure in a way of their own.
const harnessed = /^(?:(chainsaw)|(kuttl)\/harness)\/(.+)/;
const harnessNamespace = /\| @\w+ *\| CREATE *\| OK *\| v1\/Namespace @ (\S+)|\| Creating namespace:? "?([\w-]+)/;
const harnessEnd = /\| @chainsaw *\| CLEANUP *\| (?:END|DONE|SKIP)|\| Deleting namespace/;

const ancestorsOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** The tests of one Go package, from the marks of `go test`, with or without -v. */
export class GoTests {
  readonly #changed: (test: Sighting) => void;
  readonly #cases = new Map<string, Case>();
  readonly #lastChildren = new Map<string, Case>();
  readonly #parents = new Set<string>();
  /** Tests whose failure is that of a subtest, or of the Ginkgo suite that they run. */
  readonly #excused = new Set<string>();
  #current?: Case;
  #excusesNext = false;
  #state: 'none' | 'after-failure' | 'in-panic' | 'in-timeout' = 'none';

  constructor(changed: (test: Sighting) => void) {
    this.#changed = changed;
  }

  get hasParallelTests(): boolean {
    return this.#cases.values().some(({ isParallel }) => isParallel);
  }

  /** `owner` is the test that printed the line, where the source says so in place of a NAME mark. */
  line(line: string, at: number, owner?: string): void {
    if (owner !== undefined && this.#state !== 'in-panic') this.#current = this.#cases.get(owner) ?? this.#current;
    // Marks in a log entry are those of another run, which the test quotes.
    const isQuoted = /^ {4,}(?:\S+\.go:\d+: |=== )/.test(line);
    const [, action, marked = ''] = (!isQuoted && mark.exec(line)) || [];
    const [, word, path = '', seconds] = (!isQuoted && result.exec(line)) || [];
    const isResult = word !== undefined && line.search(/\S/) <= 4 * ancestorsOf(path).length;
    if (action) this.#mark(action, marked, at);
    else if (isResult) this.#finish(path, outcomes[word as 'PASS'], millisecondsOf(seconds), at);
    else if (!this.#readPanic(line, at)) this.#log(line, at);
  }

  /** The test that is running is there only to run a Ginkgo suite. */
  holdsSuite(): void {
    if (this.#current && !this.#current.hasResult) this.#leaveOut(this.#current.path, false);
  }

  /** Without -v, the test that runs a suite is first named in its result. */
  suiteFailed(): void {
    this.#excusesNext = true;
  }

  /** Arrival said nothing of when these lines were printed. */
  forgetMoments(): void {
    for (const { test } of this.#cases.values()) test.failedAt = undefined;
  }

  #mark(action: string, path: string, at: number): void {
    this.#state = 'none';
    const found = action === 'RUN' ? this.#begin(path, at) : this.#cases.get(path);
    this.#current = found;
    if (!found || found.hasResult) return;
    if (action === 'PAUSE') {
      found.isParallel = true;
      // It may never get its turn.
      this.#update(found, { outcome: 'skipped' });
    } else if (action === 'CONT' && found.test.outcome === 'skipped') {
      this.#update(found, { outcome: 'unfinished', start: at, end: at });
    }
  }

  #begin(path: string, at: number): Case {
    // A subtest's result is held back until its parent ends, but the next one's start shows that it is over.
    const parent = ancestorsOf(path).at(-1) ?? '';
    const before = this.#lastChildren.get(parent);
    if (parent && before && !before.isParallel) this.#isOver(before, at);
    const begun = this.#add(path, at, true);
    this.#lastChildren.set(parent, begun);
    return begun;
  }

  #add(path: string, at: number, hasBegun: boolean): Case {
    const [, chainsaw, kuttl, name = path] = harnessed.exec(path) ?? [];
    const isHarness = /^(?:chainsaw|kuttl|kuttl\/harness)$/.test(path);
    const test = beginning(chainsaw ? name.replace(/^.*\[(.+)\]/, '$1') : name, at, isHarness ? 'suite' : 'test');
    const added = { path, test, log: new GoLog(), hasBegun, hasResult: false, isParallel: false };
    this.#cases.set(path, added);
    for (const ancestor of ancestorsOf(path)) this.#leaveOut(ancestor, false);
    this.#update(added, { suite: chainsaw ?? kuttl, places: placesOf(path), isLeftOut: this.#parents.has(path) });
    return added;
  }

  #finish(path: string, outcome: Sighting['outcome'], duration: number, at: number): void {
    const known = this.#cases.get(path);
    const found = known && !known.hasResult ? known : this.#add(path, at, false);
    const isFailure = outcome === 'failed';
    if (isFailure && this.#excusesNext) this.#excused.add(path);
    if (isFailure) for (const ancestor of ancestorsOf(path)) this.#leaveOut(ancestor, true);
    this.#excusesNext = false;
    found.hasResult = true;
    // Without -v, its log follows.
    this.#current = found;
    this.#state = isFailure ? 'after-failure' : 'none';
    const start = found.hasBegun ? found.test.start : at - duration;
    const timing = found.hasBegun ? 'exact' : 'inferred';
    const isLeftOut = isFailure ? this.#excused.has(path) : this.#parents.has(path);
    this.#update(found, { outcome, duration, start, end: start + duration, timing, isLeftOut });
    if (isFailure) this.#describe(found);
    else this.#update(found, { message: undefined, failedAt: undefined });
  }

  #log(line: string, at: number): void {
    const current = this.#current;
    if (!current?.log.add(line, at)) {
      this.#state = 'none';
      return;
    }
    const { test, log, hasResult, path } = current;
    if (harnessed.test(path)) {
      const [, ofChainsaw, ofKuttl] = harnessNamespace.exec(line) ?? [];
      if (ofChainsaw ?? ofKuttl) this.#update(current, { namespace: test.namespace ?? ofChainsaw ?? ofKuttl });
      if (harnessEnd.test(line)) this.#isOver(current, at);
    }
    // If the suite is killed, no result will follow.
    const isNews = test.outcome !== 'failed' || at - test.end >= 1000;
    if (log.isCertain && !hasResult && isNews)
      this.#update(current, { outcome: 'failed', end: at, duration: at - test.start });
    if (test.outcome === 'failed') this.#describe(current);
  }

  #isOver(over: Case, at: number): void {
    if (over.test.outcome !== 'unfinished') return;
    const told = harnessed.test(over.path) ? { outcome: 'passed' as const } : { isLeftOut: true };
    this.#update(over, { ...told, end: at, duration: at - over.test.start });
  }

  #describe(failed: Case): void {
    const { failure } = failed.log;
    if (!failure) return;
    const places = placesOf(failed.path, failure);
    this.#update(failed, {
      message: asMessage(failure.message),
      places: harnessed.test(failed.path) ? places : [...failure.places, ...places],
      failedAt: failed.hasBegun && failure.at !== undefined ? Math.min(failure.at, failed.test.end) : undefined,
    });
  }

  #readPanic(line: string, at: number): boolean {
    if (line.startsWith('panic: test timed out after ')) this.#state = 'in-timeout';
    else if (this.#state === 'in-timeout') this.#readRunningTest(line, at);
    else if (this.#state === 'after-failure' && line.startsWith('panic: ') && this.#current) {
      this.#state = 'in-panic';
      const message = asMessage(line.replace(/ \[recovered.*\]$/, ''));
      this.#update(this.#current, { message, places: placesOf(this.#current.path), failedAt: undefined });
    } else if (this.#state === 'in-panic' && this.#current) {
      const [, file, number] = /^\t(\S.*\.go):(\d+)/.exec(line) ?? [];
      const { places } = this.#current.test;
      if (file && places.length < 20)
        this.#update(this.#current, { places: places.toSpliced(-1, 0, ...sourceAt(file, number)) });
    } else return false;
    return true;
  }

  /** Go lists them after a timeout, parents first. Any other test with no result had ended. */
  #readRunningTest(line: string, at: number): void {
    if (line === '\trunning tests:') {
      for (const each of this.#cases.values()) this.#isOver(each, at);
      return;
    }
    const [, path, lasted = ''] = /^\t\t(\S+) \((\w+)\)$/.exec(line) ?? [];
    if (path === undefined) {
      this.#state = 'none';
      return;
    }
    const found = this.#cases.get(path) ?? this.#add(path, at, false);
    for (const ancestor of ancestorsOf(path)) this.#leaveOut(ancestor, true);
    if (this.#excusesNext) this.#excused.add(path);
    if (hasFailed(found.test) && found.test.outcome !== 'unfinished') return;
    const duration = at - found.test.start || (parseDuration(lasted) ?? 0);
    const isLeftOut = this.#excused.has(path);
    this.#update(found, { outcome: 'interrupted', start: at - duration, end: at, duration, isLeftOut });
  }

  #leaveOut(path: string, isExcused: boolean): void {
    this.#parents.add(path);
    if (isExcused) this.#excused.add(path);
    const found = this.#cases.get(path);
    const hasOwnFailure = found?.test.outcome === 'failed' && !this.#excused.has(path);
    if (found && !hasOwnFailure && !found.test.isLeftOut) this.#update(found, { isLeftOut: true });
  }

  #update({ test }: Case, change: Partial<Sighting>): void {
    this.#changed(Object.assign(test, change));
  }
}

function placesOf(path: string, { step, operation }: { step?: string; operation?: string } = {}): Place[] {
  const [, chainsaw, kuttl, rest = ''] = harnessed.exec(path) ?? [];
  const name = rest.replace(/#\d+$/, '');
  if (kuttl) return [{ kind: 'kuttl', name, step: step === undefined ? undefined : parseInt(step) }];
  if (!chainsaw) return [{ kind: 'go-function', name: path.split('/', 1).join() }];
  // With --full-name it is FOLDER[NAME].
  const [, folder, own = name] = /^(.*)\[(.+)\]$/.exec(name) ?? [];
  return [{ kind: 'chainsaw', name: own, folder, step, operation }];
}
