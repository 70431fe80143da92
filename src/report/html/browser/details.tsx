import { useLayoutEffect, useRef } from 'preact/hooks';
import { titleOf } from '../tree.ts';
import { closeDetails, type DetailsProps } from './controls.ts';
import { ObjectDetails } from './object.tsx';
import { TestDetails } from './story.tsx';

/** The pane for the chosen test or object. */
export function Details(props: DetailsProps) {
  const { lane, controls } = props;
  const { job } = controls;
  const isLarge = job.isNarrow || job.place.details === 'large';
  const pane = useRef<HTMLElement>(null);
  // The link that led here may have gone with the last object, or be behind the pane.
  useLayoutEffect(() => {
    const { activeElement, body } = document;
    const isLost = isLarge ? !pane.current?.contains(activeElement) : activeElement === body && job.jumps > 0;
    if (isLost) pane.current?.focus();
  }, [job.jumps, isLarge]);
  return (
    <aside ref={pane} class={isLarge ? 'large' : undefined} aria-label="Details" tabIndex={0}>
      <div class="top">
        <h2>{titleOf(lane)}</h2>
        {!job.isNarrow && (
          <button onClick={() => job.go({ details: isLarge ? 'open' : 'large' })}>
            {isLarge ? 'Shrink' : 'Enlarge'}
          </button>
        )}
        <button aria-label="Close" onClick={() => closeDetails(job)}>
          ×
        </button>
      </div>
      {lane.test ? <TestDetails {...props} /> : <ObjectDetails {...props} />}
    </aside>
  );
}
