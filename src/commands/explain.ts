import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError, messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { filterFor } from '../credentials/filter.ts';
import { baselineIn, findCauses, findCausesIn } from '../diagnostics/find-causes.ts';
import { reportOf } from '../diagnostics/report-file.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { sessionFilter, timeToLearn } from '../recording/cluster-filter.ts';
import type { Command } from './command.ts';
import { durationFlag } from './flags.ts';

interface Options {
  namespace?: string[];
  since?: string;
  from?: string;
  html?: string;
  testReport?: string[];
  baseline?: string;
}

export const run: Command<Options> = async (world, _, options) => {
  const { namespace: namespaces, since, from, html } = options;
  const baseline = options.baseline === undefined ? undefined : await baselineIn(options.baseline);
  const asking = {
    loadBaseline: baseline && (() => Promise.resolve(baseline)),
    namespaces,
    reports: options.testReport,
    lookBack: since === undefined ? undefined : durationFlag('--since', since),
  };
  const target = from === undefined ? await chooseTarget(world.env, options) : undefined;
  const found = await (target ? findCauses(world, target, asking) : findCausesIn(world, from ?? '', asking));
  const subject = from ?? target?.context ?? '';
  const { explanation, wasAnythingRead } = found;
  if (html !== undefined) {
    const filter = sessionFilter(filterFor(world.env), target?.session);
    // The report is filtered in parts, and it is enough to learn of the newest Secrets before the first.
    const times = [timeToLearn(world.signal)];
    const page = await reportOf(found, subject, (data, filtering) => filter.apply(data, times.pop() ?? 0, filtering));
    writeReport(html, page);
    world.log.info(`The report is in ${html}`);
  }
  const findings: Finding[] = wasAnythingRead
    ? []
    : [{ check: 'explain', subject, outcome: 'unknown', message: 'nothing could be read' }];
  return { findings, explanation, session: target?.session };
};

function writeReport(file: string, page: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, page);
  } catch (error) {
    throw new InputError({
      subject: '--html',
      message: `cannot be written (${messageOf(error)}). Choose another path.`,
    });
  }
}
