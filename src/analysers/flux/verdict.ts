import { wording, type Finding, type Wording } from '../../base/finding.ts';
import { clockTime } from '../../base/time.ts';
import { settlingTime } from '../analyser.ts';
import { conditionOf, isReady, predatesRecording, type Release } from './releases.ts';
import { uninstallWords, type Story } from './story.ts';
import type { Uninstall } from './uninstalls.ts';

export type Verdict = Pick<Finding, 'outcome'> & Wording;

export interface Circumstances {
  needsStrategy: boolean;
  /** Why the recording may not be all that happened. */
  blindSpot?: string;
  /** When the recording ends. */
  now: number;
}

type Row = (story: Story, circumstances: Circumstances) => Verdict | undefined;

const listedEvidence = 5;

/** The outcome for a selected release: that of the first row that fits. */
export function verdictOn(story: Story, circumstances: Circumstances): Verdict {
  const rows = [
    lacksStrategy,
    unexplainedUninstall,
    unreadable,
    readyWithoutHistory,
    explainedUninstall,
    setback,
    idle,
  ];
  for (const row of rows) {
    const verdict = row(story, circumstances);
    if (verdict) return verdict;
  }
  return undisturbed(story);
}

/** Since when the release has been Ready with no history, if it is so now. */
export function readyWithoutHistorySince({ lives }: Release): number | undefined {
  const life = lives.at(-1);
  if (!life || life.gone) return undefined;
  const before = life.sightings.findLastIndex(
    ({ state }) => !isReady(state) || state.history.length > 0 || state.deleting,
  );
  return life.sightings[before + 1]?.at;
}

const lacksStrategy: Row = ({ last: { state } }, { needsStrategy }) => {
  if (!needsStrategy || state.installStrategy || state.malformed) return undefined;
  const remedy = 'Set spec.install.strategy.name; with RetryOnFailure, a failed install is not uninstalled.';
  return { outcome: 'fail', message: 'declares no install strategy, though one is required', advice: [remedy] };
};

const unexplainedUninstall: Row = (story) => {
  const uninstall = story.uninstalls.find(({ neverRemovesItself }) => neverRemovesItself);
  const why = 'Its install strategy is RetryOnFailure, so it should never be removed.';
  return uninstall && { outcome: 'fail', ...wording(...uninstallLines(story, uninstall), why) };
};

const unreadable: Row = ({ last, gaps: [gap], uninstalls: [uninstall] }, { blindSpot }) => {
  const problem = blindSpot ?? last.state.malformed;
  const seen = uninstall ? [`It was ${uninstallWords[uninstall.cause]} at ${clockTime(uninstall.at)}.`] : [];
  if (problem) return { outcome: 'unknown', ...wording(`could not be read: ${problem}`, ...seen) };
  if (!gap) return undefined;
  const headline = `changed during a gap in the watch, from ${clockTime(gap.since)} to ${clockTime(gap.until)}, which could hide a teardown`;
  return { outcome: 'unknown', ...wording(headline, `The cause: ${gap.reason}`, ...seen) };
};

// The controller writes conditions before history, so a healthy release is Ready without any for a moment.
const readyWithoutHistory: Row = (story, { now }) => {
  const since = readyWithoutHistorySince(story);
  if (since === undefined || now - since < settlingTime) return undefined;
  const evidence = `Its status has been so since ${clockTime(since)}, so nothing shows that a release was installed.`;
  return { outcome: 'fail', ...wording('is Ready with no history, on a second read too', evidence) };
};

const explainedUninstall: Row = (story) =>
  story.uninstalls[0] && { outcome: 'warn', ...wording(...uninstallLines(story, story.uninstalls[0])) };

const setback: Row = (story) => {
  const [first, ...later] = story.actions.filter(({ bad }) => bad);
  if (!first) return undefined;
  const headline = `${first.what} at ${clockTime(first.at)}; ${presentState(story)}`;
  const sequels = later.slice(0, listedEvidence).map(({ what, at }) => `Then ${what} at ${clockTime(at)}.`);
  return { outcome: 'warn', ...wording(headline, `Evidence: ${first.evidence}.`, ...sequels) };
};

const idle: Row = (story) => {
  if (story.last.state.suspended) return { outcome: 'skipped', message: 'is suspended, so its status says nothing' };
  if (story.lives.some(({ sightings }) => sightings.some(({ state }) => state.history.length > 0))) return undefined;
  return { outcome: 'skipped', message: `has completed no action; ${presentState(story)}` };
};

function undisturbed(story: Story): Verdict {
  const extent = story.lives.some(predatesRecording)
    ? ['It is older than the recording, so it was partly observed: only Events and counters tell of the time before.']
    : [];
  return { outcome: 'pass', ...wording(`was not torn down; ${presentState(story)}`, ...extent) };
}

function uninstallLines(story: Story, { at, cause, evidence }: Uninstall): string[] {
  const { length } = story.uninstalls;
  const failure = story.actions.findLast((action) => action.bad && action.at <= at);
  return [
    `was torn down at ${clockTime(at)}: ${uninstallWords[cause]}`,
    `Evidence: ${evidence.slice(0, listedEvidence).join('; ')}.`,
    ...(failure && cause === 'remediation' ? [`Before that, ${failure.what} at ${clockTime(failure.at)}.`] : []),
    `It was torn down ${length === 1 ? 'once' : `${length} times`}; ${presentState(story)}.`,
  ];
}

function presentState({ lives, last: { state } }: Story): string {
  const gone = lives.at(-1)?.gone;
  if (gone) return `it was deleted at ${clockTime(gone.at)}`;
  if (state.deleting) return 'it is being deleted';
  if (isReady(state)) return 'it is Ready now';
  const reason = conditionOf(state, 'Ready')?.reason;
  return reason ? `it is not Ready now (${reason})` : 'it has no Ready condition';
}
