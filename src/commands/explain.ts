import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError, messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { baselineIn, findCauses, findCausesIn } from '../diagnostics/find-causes.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { withoutCredentials } from '../recording/cluster-filter.ts';
import { renderHtml } from '../report/html/html.ts';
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
  const { explanation, timeline, wasAnythingRead } = await (target
    ? findCauses(world, target, asking)
    : findCausesIn(world, from ?? '', asking));
  const subject = from ?? target?.context ?? '';
  if (html !== undefined) {
    const shown = await withoutCredentials(world, target?.session, { explanation, timeline });
    writeReport(html, renderHtml(shown.explanation, shown.timeline, subject));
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
