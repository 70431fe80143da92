import { entries } from './kindguard.mjs';
await entries['main.ts']();
