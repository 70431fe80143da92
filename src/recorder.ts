import { record } from './recording/record.ts';
import { openSession } from './session/session.ts';

const [folder = '.'] = process.argv.slice(2);
await record(process.env, openSession(folder));
