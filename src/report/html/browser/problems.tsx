import type { Bar } from '../../../base/trace.ts';
import { endOf, isBar, startOf, type Item } from '../tree.ts';
import { choose, type Controls, type DetailsProps } from './controls.ts';
import { EvidenceList } from './evidence.tsx';
import { toCause, useJob } from './job.ts';
import { LaneLink, Link } from './link.tsx';
import { spanText, timeOfDay } from './times.ts';

const symbolOf = (item: Item) => <i class={isBar(item) ? `swatch ${item.type}` : `shape ${item.kind}`} />;

/** The chosen bar or mark in full, and a list of the object's others. */
export function Problems({ branch, controls }: DetailsProps) {
  const item = controls.item ?? branch.items.find(isBar) ?? branch.items[0];
  return (
    <>
      <div class="chosen-item" aria-live="polite">
        {item ? (
          <>
            <About item={item} controls={controls} />
            <p class="message">{isBar(item) ? item.message : item.text}</p>
            {isBar(item) && item.type === 'victim' && <Because bar={item} />}
            {isBar(item) && <EvidenceList evidence={item.evidence} />}
          </>
        ) : (
          <p>No problem was seen.</p>
        )}
      </div>
      {branch.items.length > 1 && (
        <ul class="items" aria-label="Its problems and marks">
          {branch.items.map((each, index) => (
            <li key={index}>
              <button aria-current={each === item} onClick={() => choose(controls, branch, each)}>
                <time class="quiet">{timeOfDay(startOf(each))}</time>
                {symbolOf(each)}
                <span>{isBar(each) ? each.message : each.text}</span>
              </button>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

export function About({ item, controls }: { item: Item; controls: Controls }) {
  const [since, until] = [startOf(item), endOf(item)];
  const margin = Math.max((until - since) / 10, 2000);
  return (
    <p class="about">
      {symbolOf(item)}
      <b>{isBar(item) ? item.reason : item.kind}</b>
      <span class="quiet">{spanText(since, until)}</span>
      <button class="link" onClick={() => controls.view.show([since - margin, until + margin])}>
        Zoom to it
      </button>
    </p>
  );
}

/** The cause that a victim or a failed test follows from. */
export function Because({ bar: { cause: index, via } }: { bar: Bar }) {
  const job = useJob();
  const cause = job.data.causes[index ?? -1];
  if (index === undefined || !cause) return null;
  return (
    <div class="because">
      <p>
        Because of <Link to={toCause(job, index)}>{cause.subject}</Link>: {cause.message}
      </p>
      {via && (
        <p class="quiet">
          It depends on <LaneLink spot={via} />. {via.link}
        </p>
      )}
    </div>
  );
}
