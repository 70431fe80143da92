import type { Times } from './measure.ts';

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const withSpread = (values: number[], digits = 1): string =>
  `${median(values).toFixed(digits)} (${Math.min(...values).toFixed(digits)} to ${Math.max(...values).toFixed(digits)})`;

export function printPhases(side: string, runs: Times[]): void {
  const row = (label: string, values: number[]) => console.log(`  ${label.padEnd(48)}${withSpread(values)}`);
  console.log(`\n${side}: seconds from the start, median (least to most)`);
  for (const phase of runs[0]?.phases.keys() ?? [])
    row(
      phase,
      runs.flatMap(({ phases }) => phases.get(phase) ?? []),
    );
  row(
    'The main step returns',
    runs.map(({ main }) => main),
  );
  row(
    'Usable',
    runs.map(({ usable }) => usable),
  );
  row(
    'The post step takes',
    runs.map(({ post }) => post),
  );
}

export function printRatios(pairs: [Times, Times][]): void {
  console.log(`\nkindguard over baseline, ${pairs.length} pairs`);
  for (const figure of ['main', 'usable', 'post'] as const) {
    console.log(
      `  ${figure.padEnd(8)}${withSpread(
        pairs.map(([ours, theirs]) => ours[figure] / theirs[figure]),
        2,
      )}`,
    );
  }
}
