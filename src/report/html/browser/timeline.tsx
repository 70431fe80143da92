import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { rowsOf, type Row } from '../rows.ts';
import { ancestorsOf, flattened, itemsOf, litBy, treeOf, wasHealthy } from '../tree.ts';
import { Chart } from './chart.tsx';
import type { Controls } from './controls.ts';
import { Details } from './details.tsx';
import { useJob } from './job.ts';
import { useKeys } from './keys.ts';
import { Legend, Toolbar } from './toolbar.tsx';
import { movable, viewOf } from './zoom.ts';

// More lanes than fit on a screen.
const manyLanes = 20;

const matchesIn = (rows: Row[]): number =>
  rows.reduce((sum, { depth, matches }) => sum + (depth === 0 ? matches : 0), 0);

export function TimelineView() {
  const job = useJob();
  const { data, place, jumps, isNarrow } = job;
  const lit = useMemo(() => litBy(data.causes[place.cause ?? -1]), [data, place.cause]);
  const groups = useMemo(() => treeOf(data.lanes, lit), [data, lit]);
  const branches = useMemo(() => new Map(flattened(groups).map((each) => [each.key, each])), [groups]);
  const branch = branches.get(place.lane ?? '');
  const isCrowded = useMemo(() => {
    const ofTheJob = data.lanes.filter(({ isClusterOwn }) => !isClusterOwn);
    return ofTheJob.length > manyLanes && !ofTheJob.every(wasHealthy);
  }, [data]);

  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  // The lane that was jumped to stays while the reader moves on from it, or the rows would shift.
  const jumpedTo = useMemo(() => place.lane ?? '', [jumps]);
  useLayoutEffect(() => {
    const above = branch ? ancestorsOf(branch) : [];
    setFolds(new Map([...folds, ...above.map(({ key }) => [key, false] as const)]));
  }, [jumps]);

  const { filter: text = '', namespace = '', strict } = place;
  const hidesHealthy = place.healthy ? place.healthy === 'hide' : isCrowded;
  const [rows, healthyMatches] = useMemo(() => {
    const filter = { text, namespace, hidesHealthy, chosen: new Set([...lit.keys(), jumpedTo]), isStrict: !!strict };
    const rows = rowsOf(groups, filter, folds, isNarrow);
    const all = hidesHealthy && (text || namespace) ? rowsOf(groups, { ...filter, hidesHealthy: false }, folds) : rows;
    return [rows, matchesIn(all) - matchesIn(rows)] as const;
  }, [groups, text, namespace, hidesHealthy, strict, jumpedTo, folds, isNarrow]);

  const controls: Controls = {
    ...{ job, rows, lit },
    view: movable(viewOf(data, place), job.adjust),
    row: rows.find((row) => row.branch === branch),
    item: branch?.lane && itemsOf(branch.lane)[place.item ?? -1],
    fold: ({ branch, isFolded }) => setFolds(new Map([...folds, [branch.key, !isFolded]])),
  };
  useKeys(controls);
  return (
    <section class="timeline" aria-label="Timeline">
      <Toolbar
        onFilter={(change) => {
          job.adjust({ ...change, strict: 'yes' });
          setFolds(new Map());
        }}
        hidesHealthy={hidesHealthy}
        shown={matchesIn(rows)}
        healthyMatches={healthyMatches}
        controls={controls}
      />
      <div class="panes">
        <Chart
          controls={controls}
          whyEmpty={
            data.lanes.length === 0
              ? 'No object was recorded.'
              : text || namespace || hidesHealthy
                ? `No object ${hidesHealthy ? 'with a problem ' : ''}matches.`
                : "The job made no object. Choose a namespace to see the cluster's own."
          }
        />
        {place.details && branch?.lane && (
          <Details key={branch.key} lane={branch.lane} branch={branch} controls={controls} />
        )}
      </div>
      <Legend />
    </section>
  );
}
