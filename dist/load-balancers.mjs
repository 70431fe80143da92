import { entries } from './kindguard.mjs';
await entries['load-balancers.ts']();
