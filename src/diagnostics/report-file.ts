import type { ObjectRecord, Trace } from '../base/trace.ts';
import { mapTexts, textsOf } from '../credentials/plain-data.ts';
import { mapEntryTexts } from '../recording/entry-texts.ts';
import { sourceOfKind } from '../recording/entry.ts';
import { renderHtml } from '../report/html/html.ts';
import { traceOf, type Explained } from '../trace/trace.ts';
import type { Filter } from './bundle.ts';

/** The report, without credentials. */
export const reportOf = async (explained: Explained, title: string, filter: Filter): Promise<string> =>
  renderHtml(await filteredTrace(traceOf(explained), filter), title);

/** Where the filter may lack values, the causes are still shown, as they are in the job's log. Objects and logs are not. */
async function filteredTrace(trace: Trace, filter: Filter): Promise<Trace> {
  const filtered = new Map<string, string>();
  let incomplete: string | undefined;
  for (const batch of batchesOf(textsOf(trace, mapTraceTexts))) {
    const answer = await filter(batch, { map: (texts, change) => texts.map((text) => change(text)) });
    incomplete ??= answer.incomplete;
    for (const [index, text] of batch.entries()) filtered.set(text, answer.data[index] ?? '');
  }
  const shown = mapTraceTexts(trace, (text) => filtered.get(text) ?? '');
  if (incomplete === undefined) return shown;
  const { data: note } = await filter(`Objects, logs and steps, which cannot be filtered: ${incomplete}.`);
  return { overview: { ...shown.overview, leftOut: [note] }, records: { objects: [], logs: [], stories: [] } };
}

// In characters. The recorder answers one question at a time, and those about the other files have deadlines.
const batchSize = 500_000;

function* batchesOf(texts: string[]): Generator<string[]> {
  let [batch, size]: [string[], number] = [[], 0];
  for (const text of texts) {
    batch.push(text);
    size += text.length;
    if (size < batchSize) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  yield batch;
}

const mapTraceTexts = (
  { overview, records: { objects, ...rest } }: Trace,
  change: (text: string) => string,
): Trace => ({
  overview: mapTexts(overview, change),
  records: { objects: mapRecordTexts(objects, change), ...mapTexts(rest, change) },
});

const mapRecordTexts = (all: ObjectRecord[], change: (text: string) => string): ObjectRecord[] =>
  all.map(({ versions, ...record }) => ({
    ...mapTexts(record, change),
    versions: versions.map(({ data, ...version }) => {
      const entry = { at: 0, source: sourceOfKind(record.resource), type: 'seen' as const, key: '', data };
      return { ...mapTexts(version, change), data: mapEntryTexts(entry, change).data };
    }),
  }));
