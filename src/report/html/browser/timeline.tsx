import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Cause, Timeline } from '../../../base/cause.ts';
import { rowsOf } from '../rows.ts';
import { ancestorsOf, flattened, treeOf, wasHealthy, type Branch } from '../tree.ts';
import { Chart } from './chart.tsx';
import { Details } from './details.tsx';
import { cursorOn, onChartKey, type Controls, type Cursor } from './keys.ts';
import { rolesIn } from './roles.ts';
import { Legend, Toolbar } from './toolbar.tsx';
import { useView } from './zoom.ts';

/** The chosen cause, and which of its objects to bring into view. Each new one of these does so again. */
export interface Focus {
  cause: Cause;
  subject: string;
  /** Its details are shown too. */
  opens?: boolean;
}

// More lanes than fit on a screen.
const manyLanes = 20;

export function TimelineView({ timeline, causes, focus }: { timeline: Timeline; causes: Cause[]; focus?: Focus }) {
  const { lanes, startedAt, endedAt } = timeline;
  const groups = useMemo(() => treeOf(lanes, causes), [lanes, causes]);
  const roles = useMemo(() => rolesIn(causes, focus?.cause), [causes, focus?.cause]);
  const view = useView(startedAt, endedAt);
  const [text, setText] = useState('');
  const [hidesHealthy, setHidesHealthy] = useState(lanes.length > manyLanes && !lanes.every(wasHealthy));
  const [folded, setFolded] = useState<ReadonlySet<Branch>>(new Set());
  const [cursor, setCursor] = useState<Cursor>();
  const rows = useMemo(
    () => rowsOf(groups, { text, hidesHealthy, lit: new Set(roles.lit.keys()) }, folded),
    [groups, text, hidesHealthy, roles, folded],
  );

  useLayoutEffect(() => {
    if (!focus) return;
    const { cause, subject, opens = false } = focus;
    const lit = flattened(groups).filter(({ lane }) => lane && roles.lit.has(lane.subject));
    const above = new Set(lit.flatMap(ancestorsOf));
    const namesakes = lit.filter(({ lane }) => lane?.subject === subject);
    const branch = namesakes.findLast(({ lane }) => lane && lane.since <= cause.until) ?? namesakes[0];
    setText('');
    setFolded(new Set([...folded].filter((each) => !above.has(each))));
    setCursor(branch && { ...cursorOn(branch, opens, cause), scrollsUp: true });
    if (cause.until < view.span[0] || cause.since > view.span[1]) view.show(view.whole);
  }, [focus]);

  const controls: Controls = {
    rows,
    view,
    cursor,
    setCursor,
    fold: (branch) =>
      setFolded(new Set(folded.has(branch) ? [...folded].filter((each) => each !== branch) : [...folded, branch])),
  };
  return (
    <section class="timeline" aria-label="Timeline">
      <Toolbar
        text={text}
        onText={(text) => {
          setText(text);
          setFolded(new Set());
        }}
        hidesHealthy={hidesHealthy}
        onHidesHealthy={setHidesHealthy}
        shown={rows.reduce((sum, { depth, matches }) => sum + (depth === 0 ? matches : 0), 0)}
        total={lanes.length}
        controls={controls}
      />
      <div class="panes">
        <Chart
          controls={controls}
          roles={roles}
          folded={folded}
          endedAt={endedAt}
          whyEmpty={
            lanes.length === 0 ? 'No object was recorded.' : `No ${hidesHealthy ? 'troubled ' : ''}object matches.`
          }
          onKey={(event) => onChartKey(event, controls)}
        />
        {cursor?.isOpen && cursor.branch.lane && (
          <Details key={cursor.branch.id} lane={cursor.branch.lane} cursor={cursor} controls={controls} roles={roles} />
        )}
      </div>
      <Legend />
    </section>
  );
}
