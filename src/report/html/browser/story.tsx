import { useMemo } from 'preact/hooks';
import type { Lane, Story } from '../../../base/trace.ts';
import { inOrder, stepsOf } from '../steps.ts';
import { placeText } from './causes.tsx';
import type { DetailsProps } from './controls.ts';
import { useJob } from './job.ts';
import { LaneLink } from './link.tsx';
import { About, Because } from './problems.tsx';
import type { Unpacked } from './records.ts';
import { StepList } from './step-list.tsx';

export function TestDetails({ lane, controls }: DetailsProps) {
  const { records, place } = controls.job;
  const [bar] = lane.bars;
  const story = typeof records === 'string' ? undefined : records.stories.get(lane.key);
  const isCauseInSight = bar?.cause === place.cause && place.details === 'open' && !controls.job.isNarrow;
  return (
    <>
      {bar && <About item={bar} controls={controls} />}
      {lane.file && !isCauseInSight && <code>{placeText(lane)}</code>}
      {lane.test?.message && <pre class="said">{lane.test.message}</pre>}
      {bar && !isCauseInSight && <Because bar={bar} />}
      {typeof records === 'string' ? (
        <p class="quiet">{records}</p>
      ) : story ? (
        <StoryView lane={lane} story={story} records={records} />
      ) : (
        <p class="note">Its steps are left out of this report.</p>
      )}
    </>
  );
}

// In milliseconds: a watch tells of the last change a little after the test has seen it.
const watchLag = 100;

/** Its requests and what happened to its objects, in order. The stretch that matters is open, beside the green run's. */
function StoryView({ lane, story, records }: { lane: Lane; story: Story; records: Unpacked }) {
  const { data, lanes } = useJob();
  const { stretch, green, controllers, notes } = story;
  const [before, during, after] = useMemo(() => {
    // What a test that looked too early was waiting for comes after its end.
    const cause = data.causes[lane.bars[0]?.cause ?? -1];
    const until = Math.max(lane.until ?? data.endedAt, lane.test?.hasFailed && cause ? stretch.until + 10_000 : 0);
    const ofObjects = story.objects.flatMap(({ key }) => {
      const record = records.objects.get(key);
      const about = lanes.get(key)?.subject;
      return record ? stepsOf(record, lane.since, until + watchLag).map((step) => ({ ...step, about })) : [];
    });
    const all = inOrder([...story.requests, ...ofObjects]);
    const end = stretch.until + (lane.test?.hasFailed ? 0 : watchLag);
    return [
      all.filter(({ at }) => at < stretch.since),
      all.filter(({ at }) => at >= stretch.since && at <= end),
      all.filter(({ at }) => at > end),
    ] as const;
  }, [story]);
  const isThinned = story.objects.some(({ key }) => records.objects.get(key)?.leftOut);
  const part = (title: string, steps: typeof before) =>
    steps.length > 0 && (
      <details class="part">
        <summary>
          {title} <span class="count">{steps.length}</span>
        </summary>
        <StepList label={title} steps={steps} origin={stretch.since} />
      </details>
    );
  const commit = data.comparedWith?.commit?.slice(0, 7);
  return (
    <>
      {[...notes, ...(isThinned ? ["Some of its objects' history is left out, to keep the report small."] : [])].map(
        (note) => (
          <p key={note} class="note">
            {note}
          </p>
        ),
      )}
      {part('Before its last step', before)}
      <div class="runs">
        <div>
          <h3>This run</h3>
          <StepList label="This run" steps={during} origin={stretch.since} />
          {lane.test?.hasFailed && <p class="ending failed">{lane.test.did ?? 'It failed.'}</p>}
        </div>
        {green && (
          <div>
            <h3>The last green run {commit && <code class="quiet">{commit}</code>}</h3>
            <StepList label="The last green run" steps={green.steps} origin={green.since} />
            <p class="ending passed">It went on, and passed.</p>
          </div>
        )}
      </div>
      {part('After it failed', after)}
      {!green && lane.test?.hasFailed && (
        <p class="quiet">
          {data.comparedWith
            ? 'No stretch of the last green run could be set beside this one.'
            : `There is no green run to compare with${data.whyNoBaseline ? `: ${data.whyNoBaseline}` : ''}.`}
        </p>
      )}
      {controllers.map((spot) => (
        <p key={spot.key}>
          <LaneLink spot={spot} more={{ tab: 'log', at: stretch.since }}>
            The whole log of {spot.key}
          </LaneLink>
        </p>
      ))}
    </>
  );
}
