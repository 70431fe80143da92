import { sessionTarget } from './kube/target.ts';
import { record } from './recording/record.ts';
import { openSession } from './session/session.ts';
import { sources } from './subjects/subjects.ts';

const [folder = '.'] = process.argv.slice(2);
await record(sessionTarget(openSession(folder)).api, folder, sources);
