// https://pkg.go.dev/github.com/onsi/ginkgo/v2/types#Report
import * as z from 'zod';
import { outcomeOfSpec, outcomeOfSuite, wasCalledOff } from '../ginkgo.ts';
import { beginning, sourceAt, type Sighting } from '../sighting.ts';
import { hasFailed } from '../test.ts';
import { asMessage } from '../text.ts';
import type { ReportReader } from './report.ts';

const listOf = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((list) => list ?? []);
// Go writes a time that is not set as the year 1.
const time = z
  .string()
  .optional()
  .transform((text) => Math.max(Date.parse(text ?? ''), 0) || undefined);
const nanoseconds = z.number().transform((count) => Math.round(count / 1e6));
const place = z
  .object({ FileName: z.string().optional(), LineNumber: z.number().optional() })
  .optional()
  .transform((location) => sourceAt(location?.FileName, location?.LineNumber));

const specSchema = z.object({
  ContainerHierarchyTexts: listOf(z.string()),
  ContainerHierarchyLabels: listOf(listOf(z.string())),
  LeafNodeType: z.string(),
  LeafNodeText: z.string(),
  LeafNodeLabels: listOf(z.string()),
  LeafNodeLocation: place,
  State: z.string(),
  StartTime: time,
  RunTime: nanoseconds,
  NumAttempts: z.number().default(1),
  MaxMustPassRepeatedly: z.number().default(0),
  Failure: z
    .object({
      Message: z.string().default(''),
      ForwardedPanic: z.string().optional(),
      Location: place,
      TimelineLocation: z.object({ Time: time }).optional(),
    })
    .optional(),
});

const reportSchema = z.array(
  z.object({
    SuitePath: z.string(),
    SuiteDescription: z.string(),
    SpecialSuiteFailureReasons: listOf(z.string()),
    StartTime: time,
    RunTime: nanoseconds,
    SpecReports: listOf(specSchema),
  }),
);

export const readGinkgoJson: ReportReader = (text, { possible }) => {
  // Ginkgo always indents alike, so a file that was cut can be closed after its last whole spec.
  const isCutShort = !/^\]|\}\]$/.test(text.trimEnd().slice(text.trimEnd().lastIndexOf('\n') + 1));
  const lastSpecEnd = text.lastIndexOf('\n      }');
  if (isCutShort && lastSpecEnd < 0) return { tests: [], isCutShort };
  const parsed = reportSchema.safeParse(JSON.parse(isCutShort ? `${text.slice(0, lastSpecEnd)}}]}]` : text));
  if (!parsed.success)
    throw new Error(`it is not as Ginkgo 2 writes it, at ${parsed.error.issues[0]?.path.join('.') ?? ''}`);

  const tests = parsed.data.flatMap((suite, round): Sighting[] => {
    const { SuiteDescription: name, StartTime: start = possible.end, RunTime: duration } = suite;
    const specs = suite.SpecReports.map((spec) => ({ ...specOf(spec, start), suite: name, round }));
    const reasons = suite.SpecialSuiteFailureReasons.join(', ');
    const outcome = outcomeOfSuite(reasons);
    if (!outcome) return specs;
    // One that did not compile has neither a description nor times.
    const whole = beginning(name || suite.SuitePath, start, 'suite');
    const timing = suite.StartTime ? 'exact' : 'inferred';
    return [...specs, { ...whole, outcome, timing, end: start + duration, duration, message: asMessage(reasons) }];
  });
  return { tests, isCutShort };
};

function specOf(spec: z.output<typeof specSchema>, suiteStart: number): Sighting {
  const { LeafNodeType: type, StartTime: start = suiteStart, RunTime: duration, NumAttempts: attempts } = spec;
  const labels = [...new Set([...spec.ContainerHierarchyLabels.flat(), ...spec.LeafNodeLabels])].join(', ');
  const texts = [
    type !== 'It' && `[${type}]`,
    ...spec.ContainerHierarchyTexts,
    spec.LeafNodeText,
    labels && `[${labels}]`,
  ];
  const outcome = wasCalledOff(spec.Failure?.Message) ? 'skipped' : outcomeOfSpec(spec.State, spec.Failure?.Message);
  const failure = hasFailed({ outcome }) ? spec.Failure : undefined;
  return {
    ...beginning(texts.filter(Boolean).join(' '), start),
    outcome,
    end: start + duration,
    duration,
    message: asMessage([failure?.Message, failure?.ForwardedPanic].filter(Boolean).join(': ')),
    failedAt: failure?.TimelineLocation?.Time,
    attempts: outcome === 'passed' && attempts > 1 && spec.MaxMustPassRepeatedly < 2 ? attempts : undefined,
    places: [...(failure?.Location ?? []), ...spec.LeafNodeLocation],
  };
}
