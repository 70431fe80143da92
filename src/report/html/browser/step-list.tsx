import { useMemo, useState } from 'preact/hooks';
import { shortened } from '../../../base/text.ts';
import type { Change, Step } from '../../../base/trace.ts';
import { diffLines, folded } from '../steps.ts';
import { LaneLink } from './link.tsx';
import { exactTime, offsetText } from './times.ts';

const most = { steps: 150, diffLines: 6, characters: 400 };

const typeNames: Record<Step['type'], string> = {
  ...{ write: 'test', read: 'test', refusal: 'test' },
  ...{ change: 'object', event: 'event', warning: 'warning', log: 'log' },
};

/** With an `origin`, times count from there, so that two runs can be compared. */
export function StepList({ label, steps, origin }: { label: string; steps: Step[]; origin?: number }) {
  const [count, setCount] = useState(most.steps);
  const all = useMemo(() => folded(steps), [steps]);
  if (all.length === 0) return <p class="quiet">Nothing was recorded.</p>;
  return (
    <>
      <ol class="steps" aria-label={label}>
        {all.slice(0, count).map(({ step, count: times }, index) => {
          const { at, type, about, key, text, changes, pod } = step;
          return (
            <li key={index} class={`step-${type}`}>
              <time class="quiet" title={exactTime(at)}>
                {origin === undefined ? exactTime(at) : offsetText(at, origin)}
              </time>
              <span class="type">{typeNames[type]}</span>
              <div>
                {(about ?? type === 'change') && (
                  <LaneLink spot={key === undefined ? undefined : { key }} more={{ tab: 'yaml', at }}>
                    {about ?? 'It'}
                  </LaneLink>
                )}
                {about && type !== 'change' ? ': ' : ' '}
                {type === 'log' ? <samp>{shortened(text, 5 * most.characters)}</samp> : text}
                {times > 1 && <span class="quiet"> ({times} times)</span>}{' '}
                {pod && (
                  <LaneLink spot={pod} more={{ tab: 'log', at }}>
                    pod/{pod.name}
                  </LaneLink>
                )}
                {changes && <Diff changes={changes} />}
              </div>
            </li>
          );
        })}
      </ol>
      {all.length > count && (
        <button class="link" onClick={() => setCount(count + most.steps)}>
          Show more of the other {all.length - count}
        </button>
      )}
    </>
  );
}

export function Diff({ changes }: { changes: Change[] }) {
  const [isWhole, setIsWhole] = useState(false);
  const lines = changes.flatMap(diffLines);
  const shown = isWhole || lines.length <= most.diffLines + 1 ? lines : lines.slice(0, most.diffLines);
  if (lines.length === 0) return null;
  return (
    <div class="diff">
      {shown.map(({ sign, text }, index) => {
        const Line = sign === '+' ? 'ins' : 'del';
        return <Line key={index}>{`${sign} ${shortened(text, most.characters)}`}</Line>;
      })}
      {lines.length > most.diffLines + 1 && (
        <button class="link" onClick={() => setIsWhole(!isWhole)}>
          {isWhole ? 'fewer' : `${lines.length - shown.length} more`}
        </button>
      )}
    </div>
  );
}
