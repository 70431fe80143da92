import { mapObjectStrings } from '../credentials/object-strings.ts';
import { mapTexts } from '../credentials/plain-data.ts';
import { isCustomKind } from '../kube/discovery.ts';
import { kindOfSource, type Entry } from './entry.ts';
import { discoveryName } from './recording.ts';

/** A copy of the entry, in which each string that is no name has been changed. */
export function mapEntryTexts<T extends Entry>(entry: T, change: (text: string) => string): T {
  if (!('source' in entry) || ('data' in entry && entry.source === discoveryName)) return entry;
  const kind = kindOfSource(entry.source);
  if (kind === undefined || !('data' in entry)) return mapTexts(entry, change);
  const roles = { value: (text: string) => change(text), message: change, key: change };
  return { ...entry, data: mapObjectStrings(entry.data, isCustomKind(kind), roles) };
}
