import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Place } from '../address.ts';
import type { PageData } from '../page-data.ts';
import { Causes, Omissions } from './causes.tsx';
import { JobContext } from './job.ts';
import { useNavigation } from './navigation.ts';
import type { Unpacked } from './records.ts';
import { TimelineView } from './timeline.tsx';
import { spanText } from './times.ts';

// As in the style.
const narrow = matchMedia('(width < 900px)');

export function Report({ data, unpacking }: { data: PageData; unpacking: Promise<Unpacked> }) {
  const { title, startedAt, endedAt } = data;
  const lanes = useMemo(() => new Map(data.lanes.map((lane) => [lane.key, lane])), [data]);
  const navigation = useNavigation(useMemo(() => openingOf(data), [data]));
  const [records, setRecords] = useState<Unpacked | string>('Unpacking…');
  const [isNarrow, setIsNarrow] = useState(narrow.matches);
  useLayoutEffect(() => {
    unpacking.then(setRecords, () => setRecords('This part of the file is damaged. Download the report again.'));
    narrow.addEventListener('change', () => setIsNarrow(narrow.matches));
  }, []);
  return (
    <JobContext.Provider value={{ ...navigation, data, lanes, records, isNarrow }}>
      <header>
        <h1>
          <span class="quiet">kindguard</span> {title}
        </h1>
        <p class="quiet">
          {new Date(startedAt).toISOString().slice(0, 10)}, {spanText(startedAt, endedAt)}. Times are UTC.
        </p>
      </header>
      <main>
        <section aria-label="Causes">
          <Causes />
          <Omissions />
        </section>
        <TimelineView />
      </main>
    </JobContext.Provider>
  );
}

/** The first failed test and its cause, or else the likeliest cause. In a narrow window, details would cover the cause. */
function openingOf({ lanes, causes }: PageData): Place {
  const failed = lanes.filter(({ test }) => test?.hasFailed);
  // A command that ran the suite has failed too, and began earlier.
  const test = failed.find(({ bars }) => bars[0]?.cause !== undefined) ?? failed[0];
  const cause = test?.bars[0]?.cause ?? (causes[0]?.isUsual === undefined && causes.length > 0 ? 0 : undefined);
  if (test) return { cause, lane: test.key, item: 0, details: narrow.matches ? undefined : 'open' };
  const spot = cause === undefined ? undefined : causes[cause]?.spot;
  return { cause, lane: spot?.key, item: spot?.bar };
}
