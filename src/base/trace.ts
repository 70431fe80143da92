import type { Cause, Explanation, Victim } from './cause.ts';
import type { Evidence, Location } from './finding.ts';

// The whole job, as the report shows it. Times are milliseconds since the epoch. The credentials filter spares names by
// their keys (credentials/plain-data.ts), so `key`, `owner` and `subject` never hold free text.

export interface Trace {
  overview: Overview;
  records: Records;
}

/** What the page needs to open. */
export interface Overview extends Omit<Explanation, 'causes' | 'usual'> {
  startedAt: number;
  endedAt: number;
  /** The likeliest first, and last those that the green run had too. */
  causes: TracedCause[];
  /** The tests in the order of time, and then the objects. */
  lanes: Lane[];
  /** What the recording has and the report has not, each with the reason. */
  leftOut: string[];
}

/** A lane, and which of its bars. */
export interface Spot {
  key: string;
  bar?: number;
}

export interface TracedCause extends Omit<Cause, 'victims' | 'evidence' | 'tests' | 'failures'> {
  spot?: Spot;
  victims: (Victim & { spot?: Spot })[];
  evidence: Quote[];
  /** The tests that failed because of it, the earliest first. */
  tests: Spot[];
  isUsual?: boolean;
}

export interface Quote extends Evidence {
  /** Of a log line. */
  pod?: { key: string; name: string };
}

/** One object or one test. */
export interface Lane extends Location {
  /** For the address: its subject, numbered from the second that had it. A test's is `test/` and a number. */
  key: string;
  subject: string;
  /** The key of the object that owns it. */
  owner?: string;
  since: number;
  /** Absent while it exists. */
  until?: number;
  /** Something needed it, and no object of its name was seen. */
  isAbsent?: boolean;
  /** Kubernetes, kind or kindguard has made it, and no cause involves it. */
  isClusterOwn?: boolean;
  test?: TestFacts;
  bars: Bar[];
  marks: Mark[];
}

export interface TestFacts {
  title: string;
  outcome: string;
  hasFailed: boolean;
  /** Its own words. */
  message?: string;
  /** What it was doing when it failed, as a sentence. */
  did?: string;
}

/** A problem, or the run of a test. */
export interface Bar {
  since: number;
  until: number;
  reason: string;
  message: string;
  evidence: Quote[];
  type: 'cause' | 'victim' | 'other' | 'passed' | 'failed';
  /** The index of the cause that it is, or follows from. */
  cause?: number;
  /** Of a victim: the cause, or the nearer victim, that it depends on, and a sentence that says how. */
  via?: Spot & { link: string };
}

export interface Mark {
  at: number;
  kind: 'restart' | 'deletion' | 'refusal';
  text: string;
}

/** The bulk, which the page unpacks once it has opened. */
export interface Records {
  objects: ObjectRecord[];
  logs: Log[];
  stories: Story[];
}

export interface ObjectRecord {
  key: string;
  /** Such as `deployments.apps`. */
  resource: string;
  versions: Version[];
  /** Its deletion, its Events, and what its controllers logged about it. */
  steps: Step[];
  /** How many versions and steps there was no room for. */
  leftOut: number;
}

export interface Version {
  at: number;
  writer?: string;
  /** The first is the whole object, and each later one a JSON merge patch of the one before. */
  data: unknown;
  /** It was there already when its kind was first read. */
  wasFound?: boolean;
  /** How many versions just before it were left out. */
  skipped?: number;
}

/** One run of one container. */
export interface Log {
  /** The pod's. */
  key: string;
  container: string;
  run: number;
  times: number[];
  lines: string[];
  /** Why some or all of it is missing. */
  unread?: string;
}

/** One thing that happened. */
export interface Step {
  at: number;
  type: 'write' | 'read' | 'refusal' | 'change' | 'event' | 'warning' | 'log';
  /** The object, as it is shown, and its lane if it has one. */
  about?: string;
  key?: string;
  text: string;
  changes?: Change[];
  /** Of a log line. */
  pod?: Quote['pod'];
}

/** A field, with its values as JSON. One that it did not have is absent. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
}

/** What a test did. The page adds what happened to its objects meanwhile. */
export interface Story {
  key: string;
  requests: Step[];
  /** What it wrote or looked at, and what came of that. */
  objects: Spot[];
  /** The workloads that should have answered it. */
  controllers: Spot[];
  /** From its last step until it gave up. Of a test that passed, or whose steps are not known, its whole run. */
  stretch: { since: number; until: number };
  /** The same stretch of the last green run, by that run's clock. */
  green?: { since: number; steps: Step[] };
  /** What a reader must know so as not to be misled. */
  notes: string[];
}
