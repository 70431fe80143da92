import type { Lane } from '../../../base/cause.ts';
import { isBar, startOf, type Item } from '../tree.ts';
import { EvidenceList } from './evidence.tsx';
import { choose, type Controls, type Cursor } from './keys.ts';
import type { Roles } from './roles.ts';
import { spanText, timeOfDay } from './times.ts';

interface Props {
  lane: Lane;
  cursor: Cursor;
  controls: Controls;
  roles: Roles;
}

/** The chosen bar or mark in full, and all else that happened to its object. */
export function Details({ lane, cursor, controls, roles }: Props) {
  const { branch, item } = cursor;
  const close = () => {
    controls.setCursor({ ...cursor, isOpen: false });
    // The focus would be lost with this pane.
    document.querySelector<HTMLElement>('[role=tree]')?.focus();
  };
  const symbol = (item: Item) => (
    <i class={isBar(item) ? `swatch ${roles.ofBar(lane.subject, item)}` : `shape ${item.kind}`} />
  );
  const zoomTo = (since: number, until: number) => {
    const margin = Math.max((until - since) / 10, 5000);
    controls.view.show([since - margin, until + margin]);
  };
  return (
    <aside aria-label="Details" tabIndex={0} onKeyDown={({ key }) => key === 'Escape' && close()}>
      <div class="top">
        <h2>{lane.subject}</h2>
        <button aria-label="Close" onClick={close}>
          ×
        </button>
      </div>
      <p class="quiet">
        First seen {timeOfDay(lane.since)}
        {lane.until !== undefined && `, gone ${timeOfDay(lane.until)}`}
        {lane.owner && `. Owned by ${lane.owner}`}.
      </p>
      <div aria-live="polite">
        {item ? (
          <>
            <p class="about">
              {symbol(item)}
              <b>{isBar(item) ? item.reason : item.kind}</b>
              <span class="quiet">{isBar(item) ? spanText(item.since, item.until) : timeOfDay(item.at)}</span>
              <button class="link" onClick={() => zoomTo(startOf(item), isBar(item) ? item.until : item.at)}>
                Zoom to it
              </button>
            </p>
            <p class="message">{isBar(item) ? item.message : item.text}</p>
            {isBar(item) && <EvidenceList evidence={item.evidence} />}
          </>
        ) : (
          <p>No trouble was seen.</p>
        )}
      </div>
      {branch.items.length > 1 && (
        <>
          <h3>History</h3>
          <ul class="history" aria-label="History">
            {branch.items.map((each, index) => (
              <li key={index}>
                <button aria-current={each === item} onClick={() => choose(controls, branch, each)}>
                  <time class="quiet">{timeOfDay(startOf(each))}</time>
                  {symbol(each)}
                  <span>{isBar(each) ? each.message : each.text}</span>
                </button>
              </li>
            ))}
          </ul>
        </>
      )}
    </aside>
  );
}
