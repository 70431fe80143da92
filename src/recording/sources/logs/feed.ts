/** A way to the logs of some nodes. */
export interface Feed {
  covers(node: string): boolean;
  /** Adds what is new to the runs of those nodes. One at a time. Throws if some of it could not be read. */
  read(signal: AbortSignal, isAsked: boolean): Promise<void>;
  /** Lets go of what it holds. It may be read again. */
  close(): void;
}
