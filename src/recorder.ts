import { sourceOfKind } from './recording/entry.ts';
import { record } from './recording/record.ts';
import { openSession } from './session/session.ts';

// The guards need every version of these.
const neverThinned = ['pods', 'helmreleases.helm.toolkit.fluxcd.io'].map(sourceOfKind);

const [folder = '.'] = process.argv.slice(2);
await record(process.env, openSession(folder), neverThinned);
