import { entries } from './kindguard.mjs';
await entries['post.ts']();
