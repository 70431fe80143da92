import { failsStep, wording, type Finding } from '../../base/finding.ts';
import { listed } from '../../base/text.ts';
import { sourceOfKind } from '../../recording/entry.ts';
import { blindSpot, seenUntil } from '../../recording/recording.ts';
import { settlingTime, type Analyser, type Guard } from '../analyser.ts';
import { helmReleases, releasesOf, type Release } from './releases.ts';
import { fitsPattern, type ReleaseRule } from './rules.ts';
import { storyOf, timelineOf } from './story.ts';
import { readyWithoutHistorySince, verdictOn, type Circumstances } from './verdict.ts';

const check = 'helmreleases';

export const helmReleasesGuard: Guard = {
  name: check,

  judge(recording, { settings: { helmreleases: rules } }) {
    const releases = releasesOf(recording).sort((a, b) => a.name.localeCompare(b.name, 'en'));
    const blind =
      blindSpot(recording, helmReleases) ??
      (releases.length > 0 ? blindSpot(recording, { name: sourceOfKind('events') }) : undefined);
    const findings = [
      ...unmatched(rules, releases, blind),
      ...releases.map((release) => judgeRelease(release, rules, { blindSpot: blind, now: seenUntil(recording) })),
    ];
    if (findings.length > 0) return findings;
    const subject = 'HelmReleases';
    if (blind) return [{ check, subject, outcome: 'warn', message: `could not be read: ${blind}` }];
    return [{ check, subject, outcome: 'skipped', message: 'the cluster has had none' }];
  },

  isUnsettled: (recording) =>
    releasesOf(recording).some(
      (release) => recording.endedAt - (readyWithoutHistorySince(release) ?? 0) < settlingTime,
    ),
};

/** Flux's HelmReleases: whether one was uninstalled while the job ran. */
export const flux: Analyser = { name: 'HelmReleases', guard: helmReleasesGuard };

const rulesFor = ({ name }: Release, rules: ReleaseRule[]) => rules.filter(({ pattern }) => fitsPattern(pattern, name));

const placeOf = (rule: ReleaseRule | undefined) => ({ file: rule?.file, line: rule?.line, column: rule?.column });

function judgeRelease(release: Release, all: ReleaseRule[], recorded: Omit<Circumstances, 'needsStrategy'>): Finding {
  const subject = release.name;
  const rules = rulesFor(release, all);
  const ignoring = rules.find(({ kind }) => kind === 'ignore');
  if (ignoring)
    return {
      check,
      subject,
      outcome: 'skipped',
      message: `is ignored, by "${ignoring.pattern}"`,
      ...placeOf(ignoring),
    };
  const requiring = rules.find(({ kind }) => kind === 'requireStrategy');
  const selecting = requiring ?? rules[0];
  const story = storyOf(release);
  const verdict = verdictOn(story, { ...recorded, needsStrategy: requiring !== undefined });
  const finding = { check, subject, ...verdict, ...placeOf(selecting), timeline: timelineOf(story) };
  if (selecting || !failsStep(finding)) return finding;
  const advice = [...(finding.advice ?? []), 'It is not selected, so it cannot fail the job.'];
  return { ...finding, outcome: 'warn', advice };
}

/** A pattern that fits only ignored releases selects nothing either. */
function unmatched(rules: ReleaseRule[], releases: Release[], blind: string | undefined): Finding[] {
  const ignoring = rules.filter(({ kind }) => kind === 'ignore');
  const judged = releases.filter((release) => rulesFor(release, ignoring).length === 0).map(({ name }) => name);
  const selecting = rules.filter(({ kind }) => kind !== 'ignore');
  const seen = `Seen and not ignored: ${listed(judged, 10) || 'none'}.`;
  const said = blind
    ? wording(`could not be looked for: ${blind}`)
    : wording('no HelmRelease ever matched this pattern', seen);
  return [...Map.groupBy(selecting, ({ pattern }) => pattern)]
    .filter(([pattern]) => !judged.some((name) => fitsPattern(pattern, name)))
    .map(([subject, [rule]]) => ({ check, subject, outcome: blind ? 'unknown' : 'fail', ...said, ...placeOf(rule) }));
}
