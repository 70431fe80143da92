import { silentLog } from './base/world.ts';
import { serveLoadBalancers } from './cloud-provider/controller.ts';
import { openSession } from './session/session.ts';

const [folder = '.'] = process.argv.slice(2);
const log = { ...silentLog, info: (text: string) => console.warn(new Date().toISOString(), text) };
await serveLoadBalancers({ env: process.env, log, signal: new AbortController().signal }, openSession(folder));
