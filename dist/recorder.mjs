import { entries } from './kindguard.mjs';
await entries['recorder.ts']();
