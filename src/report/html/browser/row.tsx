import { partsOf } from '../../../base/subject.ts';
import type { Lane, Mark } from '../../../base/trace.ts';
import { heights, plotHeightOf, type Row } from '../rows.ts';
import { isBar, titleOf, type Branch, type Item, type Role } from '../tree.ts';
import { choose, type Controls } from './controls.ts';
import { spanText, timeOfDay } from './times.ts';
import type { Scale } from './zoom.ts';

interface Props {
  row: Row;
  plot: { scale: Scale; width: number };
  controls: Controls;
}

// In pixels.
const sizes = { indent: 14, thinnestBar: 6, betweenMarks: 6, shortestText: 40, enoughText: 300, character: 7 };

const badges: Record<Role, string> = { cause: 'cause', victim: 'victim', other: 'also seen', failed: 'failed' };

export const rowId = ({ id }: Branch): string => `row-${id}`;

export function RowView(props: Props) {
  const { row, controls } = props;
  const { branch, depth, top, height, canFold, isFolded, matches } = row;
  const { lane, kind, name } = branch;
  const lit = controls.lit.get(branch.key);
  const role = lit ?? (lane?.test?.hasFailed ? 'failed' : undefined);
  // The chosen cause's lanes are not under their namespaces.
  const { causes } = controls.job.data;
  const { namespace } = partsOf(lit && lane && !lane.test ? lane.subject : '');
  const home = namespace !== partsOf(causes[controls.job.place.cause ?? -1]?.subject ?? '').namespace && namespace;
  const onClick = () => {
    if (lane) choose(controls, branch);
    else {
      controls.job.adjust({ lane: branch.key, item: undefined });
      controls.fold(row);
    }
  };
  const onFold = (event: Event) => {
    event.stopPropagation();
    controls.fold(row);
  };
  return (
    <div
      id={rowId(branch)}
      class={lane ? (lit ? `row lit ${lit}` : 'row') : 'row group'}
      style={{ top: `${top}px`, height: `${height}px` }}
      role="treeitem"
      aria-label={[lane ? titleOf(lane) : name, role && badges[role]].filter(Boolean).join(', ')}
      aria-level={depth + 1}
      aria-expanded={canFold ? !isFolded : undefined}
      aria-selected={controls.row === row}
      onClick={onClick}
    >
      <div class="label" style={{ paddingLeft: `${depth * sizes.indent}px` }} title={lane && titleOf(lane)}>
        <span class="fold" onClick={canFold ? onFold : undefined} />
        {kind && <span class="kind quiet">{kind}</span>}
        <span class="name">{name}</span>
        {home && <span class="home quiet">in {home}</span>}
        {!lane && <span class="count">{matches}</span>}
        {role && <span class={`badge ${role}`}>{badges[role]}</span>}
      </div>
      {lane && <LanePlot {...props} lane={lane} />}
    </div>
  );
}

function LanePlot({ lane, row: { branch }, plot: { scale, width }, controls }: Props & { lane: Lane }) {
  const x = (at: number) => Math.min(Math.max(scale(at), 0), width);
  const between = (left: number, right: number) => ({ left: `${left}px`, width: `${right - left}px` });
  const { place, data } = controls.job;
  const choosable = (item: Item, classes: string) => ({
    class: place.details && controls.item === item ? `${classes} chosen` : classes,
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
      const cuts = [...(scale(bar.since) < 0 ? ['cut-start'] : []), ...(scale(bar.until) > width ? ['cut-end'] : [])];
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
          {...choosable(bar, ['bar', bar.type, ...cuts].join(' '))}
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
    const isHidden = left - (lastDrawn.get(mark.kind) ?? -Infinity) < sizes.betweenMarks && controls.item !== mark;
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

  const height = plotHeightOf(branch);
  const hasMarkLine = branch.tracks.length > 0 && lane.marks.length > 0;
  return (
    <div class="plot" style={{ '--line': `${hasMarkLine ? height - heights.marks / 2 - 1 : heights.track / 2}px` }}>
      {!lane.isAbsent && (branch.tracks.length === 0 || hasMarkLine) && (
        <i class="life" style={between(x(lane.since), x(lane.until ?? data.endedAt))} />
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
