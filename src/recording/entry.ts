/** Journals of the formats before it have no number, and hold digests where this one holds objects. */
export const journalVersion = 3;

/** One line of the journal. Times are milliseconds since the epoch, by the recorder's clock. */
export type Entry = RecorderEntry | SourceEntry;

export type RecorderEntry =
  | { at: number; type: 'started'; version?: number }
  /** Every source has read up to now for these requests. The checksum is the CRC-32 of all earlier lines. */
  | { at: number; type: 'caught-up'; requests: string[]; checksum: number }
  /** Ends the copy of a journal that lacks the end of the job. */
  | { at: number; type: 'broken-off'; reason: string };

export type SourceEntry<Data = unknown> = { at: number; source: string } & Note<Data>;

export type Note<Data> =
  /** What has this key appeared or changed. `writer` is the field manager that changed an object. */
  | { type: 'seen'; key: string; data: Data; by?: Listing; writer?: string }
  /** The same, as a JSON merge patch of the version before. Only the journal has it: a reader gives `seen`. */
  | { type: 'changed'; key: string; data: unknown; by?: Listing; writer?: string }
  | { type: 'gone'; key: string; by?: Listing }
  /** More of a stream, such as a log. */
  | { type: 'added'; key: string; data: Data }
  /** The source cannot read from here on. `denied`: the server was there, and refused. */
  | { type: 'unreadable'; reason: string; denied: boolean }
  /** The source can read, for the first time or again. */
  | { type: 'readable' }
  /** A watch could not resume, so changes since then are lost. What differs now follows, by `relist`. */
  | { type: 'gap'; since: number; reason: string }
  /** Some of its entries until this one were dropped for lack of room. */
  | { type: 'thinned' };

/** The change was found by a list, not seen as it happened: by the first one, or by one after a gap. */
export type Listing = 'list' | 'relist';

const objectsPrefix = 'objects/';

/** The source of a kind, such as `pods` or `deployments.apps`. Its keys are uids, and its data whole objects. */
export const sourceOfKind = (resource: string): string => objectsPrefix + resource;

/** Undefined for a source of something other than objects. */
export const kindOfSource = (source: string): string | undefined =>
  source.startsWith(objectsPrefix) ? source.slice(objectsPrefix.length) : undefined;

/** An aggregated API may serve an object of another kind again, under the same uid. */
export const objectKey = ({ source, key }: { source: string; key: string }): string => `${source} ${key}`;
