import { isAbsolute, relative, resolve } from 'node:path';
import type { Cause } from '../base/cause.ts';
import { byImportance, failsStep, fullText, type Finding, type Location } from '../base/finding.ts';
import { counted } from '../base/text.ts';
import type { Environment } from '../base/world.ts';
import { inert } from '../report/inert.ts';

// The runner's limit, for each step and level.
const shownPerLevel = 10;

const most = { causes: 3, tests: 2, victims: 8 };

interface Annotation extends Location {
  /** Only our own words: the runner masks an annotation's message, but not its title. */
  title: string;
  text: string;
}

/** Those of the causes, in their order, that get an annotation. */
export const causesToAnnotate = (causes: Cause[]): Cause[] =>
  causes
    .filter(({ isBlamed }) => isBlamed)
    .filter(({ tests }, index) => tests ?? index < most.causes)
    .filter(({ wasAnnotated }) => !wasAnnotated);

/** Workflow commands as text, so that the caller chooses the stream: @actions/core only writes to stdout. */
export function renderAnnotations(findings: Finding[], env: Environment, causes: Cause[] = []): string {
  const ordered = byImportance(findings);
  const errors = [...causesToAnnotate(causes).flatMap(ofCauseAndTests), ...ordered.filter(failsStep).map(ofFinding)];
  const warnings = ordered.filter(({ outcome }) => outcome === 'warn').map(ofFinding);
  return ofLevel('error', errors, env) + ofLevel('warning', warnings, env);
}

const ofFinding = (finding: Finding): Annotation => ({
  ...finding,
  title: finding.check,
  text: [finding.subject, fullText(finding)].filter(Boolean).join(': '),
});

/** A failed test is annotated at its own line, with its cause. That has another annotation only if it has a place of its own. */
function ofCauseAndTests(cause: Cause): Annotation[] {
  const [own, { tests = [] }] = [ofCause(cause), cause];
  const ofTests = tests.slice(0, most.tests).map(({ name, file, line, did }, index) => {
    const more =
      index === 0 && tests.length > 1 && `${counted(tests.length - 1, 'more test')} failed for the same cause.`;
    return { file, line, title: `Failed: ${name}`, text: [did, more, `Cause: ${own.text}`].filter(Boolean).join('\n') };
  });
  return [...ofTests, ...(own.file || ofTests.length === 0 ? [own] : [])];
}

// The evidence is last, since the runner cuts a long text at its end.
function ofCause(cause: Cause): Annotation {
  const { subject, message, victims, remedy, evidence } = cause;
  const left = victims.length - most.victims;
  const lines = [
    `${subject}: ${message}`,
    ...victims.slice(0, most.victims).map((victim) => `  so ${victim.subject} ${victim.message}`),
    left > 0 && `  and ${counted(left, 'more object')}`,
    remedy && `Try: ${remedy}`,
    ...evidence.map(({ source, text }) => `Seen${source ? ` (${source})` : ''}: ${text}`),
  ];
  return { ...cause, title: 'Cause', text: lines.filter(Boolean).join('\n') };
}

function ofLevel(level: string, annotations: Annotation[], env: Environment): string {
  const shown = annotations.length > shownPerLevel ? annotations.slice(0, shownPerLevel - 1) : annotations;
  const commands = shown.map(({ title, text, file, line, column }) => {
    const place = file ? { file: repositoryPath(file, env), line, col: column } : {};
    return command(level, { title, ...place }, text);
  });
  const left = annotations.length - shown.length;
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
  // The runner cuts the message after it has masked it. A cut of ours could leave half of a masked value.
  const text = inert(message).replaceAll(/[%\n]/g, encodeURIComponent);
  return `::${level} ${listed.join(',')}::${text}\n`;
}
