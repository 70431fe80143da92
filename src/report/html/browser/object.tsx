import { useMemo } from 'preact/hooks';
import { partsOf } from '../../../base/subject.ts';
import type { Lane } from '../../../base/trace.ts';
import type { Tab } from '../address.ts';
import { stepsOf } from '../steps.ts';
import { endOf, wasHealthy } from '../tree.ts';
import type { DetailsProps } from './controls.ts';
import { LaneLink, Link } from './link.tsx';
import { LogView } from './log.tsx';
import { Problems } from './problems.tsx';
import { StepList } from './step-list.tsx';
import { timeOfDay } from './times.ts';
import { YamlView } from './yaml.tsx';

const tabNames: Record<Tab, string> = { problems: 'Problems', history: 'History', yaml: 'YAML', log: 'Log' };

export function ObjectDetails(props: DetailsProps) {
  const { lane, controls } = props;
  const { place, records, data } = controls.job;
  const unpacked = typeof records === 'string' ? undefined : records;
  const record = unpacked?.objects.get(lane.key);
  const history = useMemo(() => record && stepsOf(record), [record]);
  const pods = useMemo(() => podsBelow(lane, data.lanes), [lane]);
  const logs = useMemo(() => pods.flatMap((key) => unpacked?.logs.get(key) ?? []), [pods, unpacked]);

  const isObject = !lane.isAbsent && (!unpacked || record !== undefined);
  const tabs: Tab[] = isObject ? ['problems', 'history', 'yaml', ...(pods.length > 0 ? ['log' as const] : [])] : [];
  const usual = controls.item || !wasHealthy(lane) || !isObject ? 'problems' : 'history';
  const tab = tabs.find((each) => each === place.tab) ?? usual;
  // The end of what is chosen, or else of the chosen cause, which is before any clean-up.
  const deletedAt = lane.marks.find(({ kind }) => kind === 'deletion')?.at ?? Infinity;
  const causeEnd = data.causes[place.cause ?? -1]?.until ?? data.endedAt;
  const at = place.at ?? (controls.item ? endOf(controls.item) : Math.min(causeEnd, deletedAt)) - 1;
  return (
    <>
      <p class="quiet">
        {lane.isAbsent ? 'No object of this name was seen' : `First seen ${timeOfDay(lane.since)}`}
        {lane.until !== undefined && `, gone ${timeOfDay(lane.until)}`}.
        {lane.owner && controls.job.lanes.has(lane.owner) && (
          <>
            {' '}
            Owned by <LaneLink spot={{ key: lane.owner }} />.
          </>
        )}
        {lane.file && (
          <>
            {' '}
            From <code>{lane.file}</code>.
          </>
        )}
      </p>
      <nav aria-label="Views">
        {tabs.map((each) => (
          <Link key={each} to={{ tab: each, find: undefined }} isCurrent={each === tab}>
            {tabNames[each]}
          </Link>
        ))}
      </nav>
      {tab === 'problems' && <Problems {...props} />}
      {tab !== 'problems' && typeof records === 'string' && <p class="quiet">{records}</p>}
      {(tab === 'history' || tab === 'yaml') && record && record.leftOut > 0 && (
        <p class="note">
          {record.leftOut} of its versions, Events and log lines are left out, to keep the report small.
        </p>
      )}
      {tab === 'history' && history && <StepList label="History" steps={history} />}
      {tab === 'yaml' && record && <YamlView lane={lane} record={record} at={at} />}
      {tab === 'log' && unpacked && <LogView lane={lane} logs={logs} at={at} />}
    </>
  );
}

/** Itself, if it is a pod, and those that it owns at any depth. */
function podsBelow(lane: Lane, lanes: Lane[]): string[] {
  const owned = Map.groupBy(lanes, ({ owner }) => owner);
  const below = new Set([lane]);
  for (const { key } of below) for (const each of owned.get(key) ?? []) below.add(each);
  return [...below].flatMap(({ key, subject }) => (partsOf(subject).kind === 'pod' ? key : []));
}
