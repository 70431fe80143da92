// Prometheus' text format, and OpenMetrics': https://prometheus.io/docs/instrumenting/exposition_formats/
// npm's one parser of it has had no release since 2019, and knows no exemplars.

export interface Series {
  labels: Map<string, string>;
  value: number;
  /** As the page has it. */
  line: string;
}

export interface Metrics {
  /** Those with the name that was asked for. */
  series: Series[];
  /** Of all series. */
  names: Set<string>;
}

const label = String.raw`([A-Za-z_]\w*)\s*=\s*"((?:[^"\\]|\\.)*)"`;
const labels = String.raw`\{\s*(?:${label}\s*(?:,\s*|(?=\})))*\}`;
const number = String.raw`[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)`;
// After the value may come a time, and then an exemplar.
const sample = new RegExp(
  String.raw`^(?<name>[A-Za-z_:][\w:]*)(?:\s*(?<labels>${labels})\s*|\s+)(?<value>${number})(?:\s+${number})?(?:\s+#.*)?$`,
  'is',
);

/** Throws at a line that is no sample: the series may be in it, and nothing is absent from a page of another sort. */
export function parseMetrics(page: string, name: string): Metrics {
  const metrics: Metrics = { series: [], names: new Set() };
  for (const [index, raw] of page.split('\n').entries()) {
    const line = raw.trim();
    if (line === '' || line.startsWith('#')) continue;
    const parts = sample.exec(line)?.groups;
    if (!parts?.name) throw new Error(`line ${index + 1} is not in Prometheus' text format\n+ ${line}`);
    metrics.names.add(parts.name);
    if (parts.name !== name) continue;
    const pairs = [...(parts.labels ?? '').matchAll(new RegExp(label, 'gs'))];
    metrics.series.push({
      labels: new Map(pairs.map(([, key = '', value = '']) => [key, unescaped(value)])),
      value: Number(parts.value?.replace(/inf.*/i, 'Infinity')),
      line,
    });
  }
  return metrics;
}

const unescaped = (text: string): string =>
  text.replaceAll(/\\([\\"n])/g, (_, mark) => (mark === 'n' ? '\n' : (mark as string)));

/** As in Prometheus, an empty label is the same as none. */
export const hasLabels = ({ labels }: Series, wanted: Record<string, string>): boolean =>
  Object.entries(wanted).every(([key, value]) => (labels.get(key) ?? '') === value);

/** Without the error of binary fractions, so that 0.1 and 0.2 are 0.3. */
export function sumOf(series: Series[]): number {
  const sum = series.reduce((total, { value }) => total + value, 0);
  return series.length < 2 || Number.isInteger(sum) ? sum : Number(sum.toPrecision(15));
}
