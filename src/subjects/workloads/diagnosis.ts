import type { Trouble } from '../trouble.ts';

/** What was wrong with one pod. Its workload's trouble is made of these. */
export type Diagnosis = Omit<Trouble, 'subject' | 'since' | 'until' | 'weight'>;

/** The general diagnoses name a container only where that tells the reader something. */
export const inContainer = (name: string, all: { name: string; isInit?: boolean }[]): string =>
  all.length > 1
    ? ` in ${all.find((each) => each.name === name)?.isInit ? 'init container' : 'container'} ${name}`
    : '';
