import { isAbsolute, relative, resolve } from 'node:path';
import { byImportance, failsStep, fullText, type Finding } from '../base/finding.ts';
import { shortened } from '../base/text.ts';
import type { Environment } from '../base/world.ts';
import { inert } from '../report/inert.ts';
import { titleOf } from '../report/text.ts';

// The runner's limits, for each step and level.
const shownPerLevel = 10;
const longestMessage = 4000;

/** Workflow commands as text, so that the caller chooses the stream: @actions/core only writes to stdout. */
export function renderAnnotations(findings: Finding[], env: Environment): string {
  const ordered = byImportance(findings);
  const warnings = ordered.filter(({ outcome }) => outcome === 'warn');
  return ofLevel('error', ordered.filter(failsStep), env) + ofLevel('warning', warnings, env);
}

function ofLevel(level: string, findings: Finding[], env: Environment): string {
  const shown = findings.length > shownPerLevel ? findings.slice(0, shownPerLevel - 1) : findings;
  const commands = shown.map((finding) => {
    const { file, line, column } = finding;
    const place = file ? { file: repositoryPath(file, env), line, col: column } : {};
    return command(level, { title: shortened(titleOf(finding), 200), ...place }, fullText(finding));
  });
  const left = findings.length - shown.length;
  if (left > 0)
    commands.push(command(level, { title: 'kindguard' }, `${left} more are in the log and the job summary.`));
  return commands.join('');
}

function repositoryPath(file: string, env: Environment): string {
  const path = relative(env.GITHUB_WORKSPACE ?? '.', resolve(file));
  return path.startsWith('../') && isAbsolute(file) ? file : path;
}

function command(level: string, properties: Record<string, string | number | undefined>, message: string): string {
  const listed = Object.entries(properties).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${inert(String(value)).replaceAll(/[%\n:,]/g, encodeURIComponent)}`,
  );
  const text = shortened(inert(message), longestMessage).replaceAll(/[%\n]/g, encodeURIComponent);
  return `::${level} ${listed.join(',')}::${text}\n`;
}
