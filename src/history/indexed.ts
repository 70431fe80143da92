import { perRecording, type Recording } from '../recording/recording.ts';

type Key = (string | undefined)[];

/** Gives a function that finds all that have a key. The index is built once for each recording. */
export function indexed<T>(all: (recording: Recording) => Iterable<T>, keyOf: (each: T, recording: Recording) => Key) {
  const index = perRecording((recording) => Map.groupBy(all(recording), (each) => keyOf(each, recording).join(' ')));
  return (recording: Recording, ...key: Key): T[] => index(recording).get(key.join(' ')) ?? [];
}
