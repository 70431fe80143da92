import { loadText, withSteps } from '../../../__tests__/support/checks-file.ts';
import type { Inventory } from '../../../src/checks/inventory.ts';
import { celCondition } from '../../../src/checks/language/cel.ts';
import { difference } from '../../../src/checks/language/match.ts';
import { fill } from '../../../src/checks/language/template.ts';
import { textProblem } from '../../../src/checks/language/text-match.ts';
import { leftoverProblems } from '../../../src/checks/leftovers.ts';

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

const variables = (count: number) => times(count, (index) => ({ name: `NAME_${index}`, value: 'same' }));

/** Each takes a size, and returns the work to time. */
const cases: [title: string, size: number, prepare: (size: number) => () => unknown][] = [
  [
    'validate steps',
    500,
    (size) => {
      const step = (index: number) =>
        `object: { of: 'node/\${{ nodes.worker }}', expr: object.a == ${index} }\nsave: n${index}`;
      const text = withSteps(...times(size, step));
      return () => loadText(text);
    },
  ],
  [
    'validate aliased steps',
    100,
    (size) => {
      const text = withSteps('&wait { rollout: deployment/web }', ...times(size, () => '*wait'));
      return () => loadText(text);
    },
  ],
  [
    'validate the keys of a manifest',
    5000,
    (size) => {
      const data = times(size, (index) => `  key-${index}: value\n`).join('');
      const files = { 'map.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\ndata:\n${data}` };
      return () => loadText(withSteps('apply: map.yaml'), { files });
    },
  ],
  [
    'fill in values',
    10_000,
    (size) => {
      const document = times(size, (index) => ({ [`key-${index}`]: 'on ${{ nodes.worker }}' }));
      return () => fill(document, new Map([['nodes', { worker: 'worker' }]]));
    },
  ],
  ['match list items in another order', 2000, (size) => () => difference(variables(size).reverse(), variables(size))],
  [
    'CEL over list items',
    10_000,
    (size) => {
      const judge = celCondition("object.all(each, each.value == 'same')", 'object', new Map());
      return () => judge(variables(size));
    },
  ],
  [
    'search log lines',
    20_000,
    (size) => {
      const log = times(size, (index) => `level=info request=${index}\n`).join('');
      return () => textProblem(log, { matches: '^level=error .*$', absent: true });
    },
  ],
  [
    'compare paths with a baseline',
    5000,
    (size) => {
      const holding = (count: number): Inventory => ({
        objects: [],
        paths: [],
        marks: times(count, (index) => ({ sort: 'path', node: 'worker', name: `/var/lib/cache/${index}` })),
      });
      return () => leftoverProblems(holding(size / 2), holding(size), { allow: ['/var/lib/cache/1*'] });
    },
  ],
];

export function measureGrowth(): void {
  for (const [title, size, prepare] of cases) {
    const [usual = 0, tenfold = 0] = [size, size * 10].map((each) => leastProcessorTime(prepare(each)));
    console.log(
      `${title}: ${size} in ${usual.toFixed(1)} ms, ${size * 10} in ${tenfold.toFixed(1)} ms (${(tenfold / usual).toFixed(1)} times)`,
    );
  }
}

function leastProcessorTime(work: () => unknown): number {
  const runs = times(5, () => {
    const before = process.threadCpuUsage();
    work();
    const { user, system } = process.threadCpuUsage(before);
    return (user + system) / 1000;
  });
  return Math.min(...runs);
}
