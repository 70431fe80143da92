import type { Guard } from './guard.ts';

export const guards: Guard[] = [];
