import { closest } from 'fastest-levenshtein';
import * as z from 'zod';
import { messageOf } from '../../base/errors.ts';
import { NotYet } from '../../base/poll.ts';
import { counted } from '../../base/text.ts';
import { excludes, oneOf, textMeaning } from '../file/fields.ts';
import { celCondition } from '../language/cel.ts';
import { hasLabels, parseMetrics, sumOf, type Metrics, type Series } from '../language/metrics.ts';
import { pageKeys, Pages, statusProblem, type Server } from '../pages.ts';
import { defineVerb } from '../step.ts';
import { eventually, insist, onEvery } from '../waiting.ts';

// What comes from env is text.
const numeric = z
  .string()
  .regex(/^-?\d+(?:\.\d+)?$/, 'must be a number.')
  .transform(Number);

const schema = z
  .strictObject({
    ...pageKeys({ service: 'The name of a Service. The sum is over all of its ready pods.', path: '/metrics' }),
    name: z
      .string()
      .regex(/^[A-Za-z_:][\w:]*$/, 'must be the name of a metric alone. Give its labels in "labels".')
      .describe('The whole name of the series, such as `calls_total` or `latency_seconds_count`.'),
    labels: z
      .record(
        z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a label: letters, digits and "_".'),
        z.union([z.string(), z.number(), z.boolean()]),
      )
      .optional()
      .describe('Only the series that have these labels.'),
    value: z.union([z.number(), numeric]).optional().describe('The sum of the series.'),
    expr: textMeaning({ is: 'cel', variable: 'value' }).optional().describe('CEL over `value`, which is that sum.'),
    absent: z.boolean().optional().describe('The page can be read, and has no such series.'),
  })
  .check(
    oneOf(['service', 'pod']),
    oneOf(['value', 'expr'], { required: false }),
    excludes('absent', ['value', 'expr']),
  );

const shownLines = 8;

export const metric = defineVerb({
  summary: 'Waits until the sum of the Prometheus series with a name and labels is as described.',
  schema,
  waits: true,
  saves: ['value'],
  async run(args, step) {
    const { name, path = '/metrics', expr, absent } = args;
    const labels = Object.fromEntries(Object.entries(args.labels ?? {}).map(([key, value]) => [key, String(value)]));
    const title = `${name}${labelsText(labels)} of ${args.service ? `service/${args.service}` : `pod/${args.pod}`}`;
    const expression = expr === undefined ? undefined : celCondition(expr, 'value', step.scope);
    const pages = new Pages(step, { ...args, path });
    const attempt = async (signal: AbortSignal) => {
      const servers = await pages.servers(signal);
      // A sum that lacks one pod's share says nothing.
      const read = await onEvery(servers.map((server) => readMetrics(pages, server, name, servers.length > 1, signal)));
      const all: Metrics = {
        series: read.flatMap(({ series }) => series),
        names: new Set(read.flatMap(({ names }) => [...names])),
      };
      const series = all.series.filter((each) => hasLabels(each, labels));
      const value = sumOf(series);
      if (series.length === 0) {
        if (!absent) throw new NotYet([`there is no ${title}`, ...nearest(all, name)].join('\n'));
        return { value, doubt: doubtAboutAbsence(all, name, labels) };
      }
      const problem = absent
        ? 'and should be absent'
        : args.value !== undefined && value !== args.value
          ? `not ${args.value}`
          : expression?.(value)?.replace(/^/, 'for which ');
      if (problem) throw new NotYet([`${title} is ${value}, ${problem}`, ...linesOf(series)].join('\n'));
      return { value };
    };
    const { value, doubt } = await eventually(step, attempt).finally(() => pages.close());
    if (doubt) step.warn(`${title} is absent, but ${doubt}`);
    return { value };
  },
});

async function readMetrics(pages: Pages, server: Server, name: string, namesPod: boolean, signal: AbortSignal) {
  const page = await pages.get(server, signal);
  insist(statusProblem(page), pages.titleOf(server));
  try {
    const { series, names } = parseMetrics(page.body, name);
    const origin = namesPod ? ` (pod/${server.pod.metadata.name})` : '';
    return { names, series: series.map((each) => ({ ...each, line: each.line + origin })) };
  } catch (error) {
    throw new Error(`${pages.titleOf(server)}: ${messageOf(error)}`, { cause: error });
  }
}

function labelsText(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return pairs.length > 0 ? `{${pairs.join(',')}}` : '';
}

function linesOf(series: Series[]): string[] {
  const more = series.length > shownLines ? [`+ and ${series.length - shownLines} more`] : [];
  return [...series.slice(0, shownLines).map(({ line }) => `+ ${line}`), ...more];
}

/** The series of that name with other labels; else the name that was likeliest meant. */
function nearest({ series, names }: Metrics, name: string): string[] {
  if (series.length > 0) return linesOf(series);
  if (names.size === 0) return ['The page has no series at all.'];
  const longer = [...names].find((each) => each.startsWith(`${name}_`));
  return [`Of the page's ${counted(names.size, 'name')}, the nearest is ${longer ?? closest(name, [...names])}.`];
}

/** What is misspelt is always absent. */
function doubtAboutAbsence(
  { series, names }: Metrics,
  name: string,
  labels: Record<string, string>,
): string | undefined {
  if (names.size === 0) return 'the page has no series at all. Check its port and its path.';
  const whole = series.length === 0 && ['_total', '_count'].map((end) => name + end).find((each) => names.has(each));
  if (whole) return `${whole} is there. Give the whole name.`;
  const unknown = Object.keys(labels).find((key) => series.length > 0 && !series.some((each) => each.labels.has(key)));
  return unknown && `no series of that name has a label "${unknown}". Check its spelling.`;
}
