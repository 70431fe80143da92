import { openSession } from './base/session.ts';
import { sessionTarget } from './cluster/target.ts';
import { record } from './recording/record.ts';

const [folder = '.'] = process.argv.slice(2);
await record(sessionTarget(openSession(folder)).api, folder);
