import type { Lane, Mark } from '../../../base/cause.ts';
import { heights, type Row } from '../rows.ts';
import { isBar, type Branch, type Item } from '../tree.ts';
import { choose, cursorOn, type Controls } from './keys.ts';
import type { Roles } from './roles.ts';
import { spanText, timeOfDay } from './times.ts';
import type { Scale } from './zoom.ts';

interface Props {
  row: Row;
  isFolded: boolean;
  plot: { scale: Scale; width: number; endedAt: number };
  controls: Controls;
  roles: Roles;
}

// In pixels.
const sizes = { indent: 14, thinnestBar: 6, betweenMarks: 6, shortestText: 40, enoughText: 300, character: 7 };

export const rowId = ({ id }: Branch): string => `row-${id}`;

export function RowView(props: Props) {
  const { row, isFolded, controls, roles } = props;
  const { branch, depth, top, height, canFold, matches } = row;
  const { lane, kind, name } = branch;
  const lit = lane && roles.lit.get(lane.subject);
  const badge = lit === 'other' ? 'also seen' : lit;
  const onClick = () => {
    controls.setCursor(cursorOn(branch, true));
    if (!lane) controls.fold(branch);
  };
  const onFold = (event: Event) => {
    event.stopPropagation();
    controls.fold(branch);
  };
  return (
    <div
      id={rowId(branch)}
      class={lane ? (lit ? `row lit ${lit}` : 'row') : 'row group'}
      style={{ top: `${top}px`, height: `${height}px` }}
      role="treeitem"
      aria-label={[lane?.subject ?? name, badge].filter(Boolean).join(', ')}
      aria-level={depth + 1}
      aria-expanded={canFold ? !isFolded : undefined}
      aria-selected={controls.cursor?.branch === branch}
      onClick={onClick}
    >
      <div class="label" style={{ paddingLeft: `${depth * sizes.indent}px` }} title={lane?.subject}>
        <span class="fold" onClick={canFold ? onFold : undefined} />
        {kind && <span class="kind quiet">{kind}</span>}
        <span class="name">{name}</span>
        {!lane && <span class="count">{matches}</span>}
        {lit && <span class={`badge ${lit}`}>{badge}</span>}
      </div>
      {lane && <LanePlot {...props} lane={lane} />}
    </div>
  );
}

function LanePlot({
  lane,
  row: { branch, height },
  plot: { scale, width, endedAt },
  controls,
  roles,
}: Props & { lane: Lane }) {
  const x = (at: number) => Math.min(Math.max(scale(at), 0), width);
  const between = (left: number, right: number) => ({ left: `${left}px`, width: `${right - left}px` });
  const { cursor } = controls;
  const choosable = (item: Item, classes: string) => ({
    class: cursor?.isOpen && cursor.item === item ? `${classes} chosen` : classes,
    onClick(event: Event) {
      event.stopPropagation();
      choose(controls, branch, item);
    },
  });

  const bars = branch.tracks.flatMap((track, level) =>
    track.map((bar, index) => {
      if (scale(bar.until) < 0 || scale(bar.since) > width) return null;
      const left = x(bar.since);
      const right = Math.max(x(bar.until), left + sizes.thinnestBar);
      const [previous, next] = [track[index - 1], track[index + 1]];
      const { side, room } = placeFor(bar.message, {
        inside: right - left,
        after: (next ? x(next.since) : width) - right,
        // Between two bars, the room is the first one's.
        before: previous ? 0 : left,
      });
      return (
        <div
          key={`${level} ${index}`}
          {...choosable(bar, `bar ${roles.ofBar(lane.subject, bar)}`)}
          style={{ ...between(left, right), top: `${level * heights.track}px` }}
          title={`${spanText(bar.since, bar.until)}\n${bar.message}`}
        >
          {room > sizes.shortestText && (
            <span class={side} style={{ maxWidth: `${room}px` }}>
              {bar.message}
            </span>
          )}
        </div>
      );
    }),
  );

  // Of marks that would hide each other only the first is drawn. The details list them all.
  const lastDrawn = new Map<Mark['kind'], number>();
  const marks = branch.items.map((mark, index) => {
    if (isBar(mark)) return null;
    const left = scale(mark.at);
    const isHidden = left - (lastDrawn.get(mark.kind) ?? -Infinity) < sizes.betweenMarks && cursor?.item !== mark;
    if (left < 0 || left > width || isHidden) return null;
    lastDrawn.set(mark.kind, left);
    return (
      <div
        key={index}
        {...choosable(mark, 'mark')}
        style={{ left: `${left}px` }}
        title={`${timeOfDay(mark.at)} ${mark.kind}\n${mark.text}`}
      >
        <i class={`shape ${mark.kind}`} />
      </div>
    );
  });

  const hasMarkLine = branch.tracks.length > 0 && lane.marks.length > 0;
  return (
    <div class="plot" style={{ '--line': `${hasMarkLine ? height - heights.marks / 2 - 1 : heights.track / 2}px` }}>
      {(branch.tracks.length === 0 || hasMarkLine) && (
        <i class="life" style={between(x(lane.since), x(lane.until ?? endedAt))} />
      )}
      {bars}
      {marks}
    </div>
  );
}

/** A bar's text goes inside it, unless that leaves too little of it and there is more room beside the bar. */
function placeFor(text: string, rooms: Record<'inside' | 'after' | 'before', number>): { side: string; room: number } {
  const places = Object.entries(rooms).map(([side, room]) => ({ side, room }));
  const enough = Math.min((text.length + 2) * sizes.character, sizes.enoughText);
  return (
    places.find(({ room }) => room >= enough) ?? places.reduce((best, each) => (each.room > best.room ? each : best))
  );
}
