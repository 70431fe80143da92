import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { wrongAnswer, type Explained, type Truth } from './cause-cases.ts';
import { projectRoot } from './environment.ts';

export const jobFixtures = join(projectRoot, '__tests__/fixtures/jobs');

/** The fixtures' README explains the fields. */
export interface Job extends Truth {
  run: string;
  prints: string;
  values?: object;
  innocent?: string[];
  test?: string;
  journal?: string;
  baseline?: string;
}

export const jobs = parse(readFileSync(join(jobFixtures, 'jobs.yaml'), 'utf8')) as Job[];

export const journalOf = ({ id, journal = id }: Pick<Job, 'id' | 'journal'>): string => `job-${journal}`;

/** Empty for a right answer. What is shown only as "also seen" blames nothing. */
export function mistakes(job: Job, all: Explained['causes']): string[] {
  const causes = all.filter(({ blamed }) => blamed);
  const first = wrongAnswer(job, causes);
  const blamed = causes
    .map(({ subject, message }) => `${subject}: ${message}`)
    .filter((said) => job.innocent?.some((pattern) => new RegExp(pattern, 'i').test(said)));
  return [...(first === undefined ? [] : [`first cause: ${first}`]), ...blamed.map((said) => `false cause: ${said}`)];
}
