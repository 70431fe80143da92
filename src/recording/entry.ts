/** One line of the journal. Times are milliseconds since the epoch, by the recorder's clock. */
export type Entry = RecorderEntry | SourceEntry;

export type RecorderEntry =
  | { at: number; type: 'started' }
  /** Every source has read up to now for these requests. The checksum is the CRC-32 of all earlier lines. */
  | { at: number; type: 'caught-up'; requests: string[]; checksum: number };

export type SourceEntry<Data = unknown> = { at: number; source: string } & Note<Data>;

export type Note<Data> =
  /** The thing with this key appeared or changed. */
  | { type: 'seen'; key: string; data: Data; by?: Listing }
  | { type: 'gone'; key: string; by?: Listing }
  /** The source cannot read from here on. `denied`: the server was there, and refused. */
  | { type: 'unreadable'; reason: string; denied: boolean }
  /** The source can read, for the first time or again. */
  | { type: 'readable' }
  /** A watch could not resume, so changes since then are lost. What differs now follows, by `relist`. */
  | { type: 'gap'; since: number; reason: string };

/** The change was found by a list, not seen as it happened: by the first one, or by one after a gap. */
export type Listing = 'list' | 'relist';
