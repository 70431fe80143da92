import { failsStep, type Finding } from '../base/finding.ts';
import { helmReleases } from '../recording/helmrelease-source.ts';
import { blindSpot } from '../recording/recording.ts';
import { releaseEvents } from '../recording/release-event-source.ts';
import { settlingTime, type Guard } from './guard.ts';
import { fitsPattern } from './helmreleases/patterns.ts';
import { releasesOf, type Release } from './helmreleases/releases.ts';
import { storyOf, timelineOf } from './helmreleases/story.ts';
import { hollowSince, verdictOn, type Circumstances } from './helmreleases/verdict.ts';
import type { ReleaseRule } from './settings.ts';

const check = 'helmreleases';

export const helmReleasesGuard: Guard = {
  name: check,

  judge(recording, { settings: { helmreleases: rules } }) {
    const blind = blindSpot(recording, helmReleases) ?? blindSpot(recording, releaseEvents);
    const releases = releasesOf(recording).sort((a, b) => a.name.localeCompare(b.name, 'en'));
    const findings = [
      ...unmatched(rules, releases, blind),
      ...releases.map((release) => judgeRelease(release, rules, { blindSpot: blind, now: recording.endedAt })),
    ];
    if (findings.length > 0) return findings;
    const subject = 'HelmReleases';
    if (blind) return [{ check, subject, outcome: 'warn', message: `could not be read: ${blind}` }];
    return [{ check, subject, outcome: 'skipped', message: 'the cluster has had none' }];
  },

  isUnsettled: (recording) =>
    releasesOf(recording).some((release) => recording.endedAt - (hollowSince(release) ?? 0) < settlingTime),
};

const rulesFor = ({ name }: Release, rules: ReleaseRule[]) => rules.filter(({ pattern }) => fitsPattern(pattern, name));

const placeOf = (rule: ReleaseRule | undefined) => ({ file: rule?.file, line: rule?.line, column: rule?.column });

function judgeRelease(release: Release, all: ReleaseRule[], recorded: Omit<Circumstances, 'needsStrategy'>): Finding {
  const subject = release.name;
  const rules = rulesFor(release, all);
  const ignoring = rules.find(({ kind }) => kind === 'ignore');
  if (ignoring) {
    return {
      check,
      subject,
      outcome: 'skipped',
      message: `is ignored, by "${ignoring.pattern}"`,
      ...placeOf(ignoring),
    };
  }
  const requiring = rules.find(({ kind }) => kind === 'requireStrategy');
  const selecting = requiring ?? rules[0];
  const story = storyOf(release);
  const verdict = verdictOn(story, { ...recorded, needsStrategy: requiring !== undefined });
  const finding = { check, subject, ...verdict, ...placeOf(selecting), timeline: timelineOf(story) };
  if (selecting || !failsStep(finding)) return finding;
  return { ...finding, outcome: 'warn', message: `${finding.message}\nIt is not selected, so it cannot fail the job.` };
}

/** A pattern that fits only ignored releases selects nothing either. */
function unmatched(rules: ReleaseRule[], releases: Release[], blind: string | undefined): Finding[] {
  const ignoring = rules.filter(({ kind }) => kind === 'ignore');
  const judged = releases.filter((release) => rulesFor(release, ignoring).length === 0).map(({ name }) => name);
  const selecting = rules.filter(({ kind }) => kind !== 'ignore');
  const distinct = [...Map.groupBy(selecting, ({ pattern }) => pattern)];
  const others = judged.length > 10 ? [...judged.slice(0, 10), `and ${judged.length - 10} more`] : judged;
  const absent = `no HelmRelease ever matched this pattern\nSeen and not ignored: ${others.join(', ') || 'none'}.`;
  return distinct
    .filter(([pattern]) => !judged.some((name) => fitsPattern(pattern, name)))
    .map(([subject, [rule]]) => ({
      check,
      subject,
      outcome: blind ? 'unknown' : 'fail',
      message: blind ? `could not be looked for: ${blind}` : absent,
      ...placeOf(rule),
    }));
}
