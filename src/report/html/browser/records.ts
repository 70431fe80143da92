import type { Log, ObjectRecord, Records, Story } from '../../../base/trace.ts';

/** The records, by the keys of their lanes. */
export interface Unpacked {
  objects: ReadonlyMap<string, ObjectRecord>;
  logs: ReadonlyMap<string, Log[]>;
  stories: ReadonlyMap<string, Story>;
}

export async function unpack(base64: string): Promise<Unpacked> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  const { objects, logs, stories } = (await new Response(json).json()) as Records;
  const byKey = <Each extends { key: string }>(all: Each[]) => new Map(all.map((each) => [each.key, each]));
  return { objects: byKey(objects), logs: Map.groupBy(logs, ({ key }) => key), stories: byKey(stories) };
}
