import { useMemo } from 'preact/hooks';
import { stringify } from 'yaml';
import type { Lane, ObjectRecord } from '../../../base/trace.ts';
import { changeOf, versionsOf } from '../steps.ts';
import { CopyButton } from './copy.tsx';
import { useJob } from './job.ts';
import { Lines } from './lines.tsx';
import { Diff } from './step-list.tsx';
import { exactTime } from './times.ts';

/** The object as it was at that moment, and the way to each of its other versions. */
export function YamlView({ lane, record, at }: { lane: Lane; record: ObjectRecord; at: number }) {
  const { adjust, place } = useJob();
  const versions = versionsOf(record);
  const index = Math.max(
    0,
    versions.findLastIndex((each) => each.at <= at),
  );
  const version = versions[index];
  const { text, lines } = useMemo(() => {
    const text = stringify(version?.data, { lineWidth: 0, aliasDuplicateObjects: false });
    const lines = text.trimEnd().split('\n');
    return { text, lines: lines.map((line, number) => ({ label: String(number + 1), text: line })) };
  }, [version]);
  if (!version) return null;
  const change = changeOf(version, versions[index - 1]);
  const absence =
    at < Math.min(lane.since, version.at)
      ? 'did not exist yet'
      : at > (lane.until ?? Infinity)
        ? 'was gone'
        : undefined;
  return (
    <>
      <div class="versions">
        <input
          type="range"
          aria-label="Version"
          aria-valuetext={exactTime(version.at)}
          min={1}
          max={versions.length}
          value={index + 1}
          disabled={versions.length === 1}
          onInput={({ currentTarget }) => adjust({ at: versions[currentTarget.valueAsNumber - 1]?.at })}
        />
        <p aria-live="polite">
          Version {index + 1} of {versions.length}: at {exactTime(version.at)} it {change.text}.
          {absence && place.at !== undefined && ` At ${exactTime(at)} it ${absence}.`}
        </p>
        <CopyButton text={text} />
      </div>
      {index > 0 && <Diff key={index} changes={change.changes ?? []} />}
      <Lines label="YAML" lines={lines} />
    </>
  );
}
