import { entries } from './kindguard.mjs';
await entries['baseline-maker.ts']();
