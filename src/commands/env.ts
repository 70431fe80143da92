import { requireSession } from '../base/session.ts';
import { shellQuote } from '../base/shell-quote.ts';
import { exportsOf, pathFolders } from '../lifecycle/outputs.ts';
import type { Command } from './command.ts';

export const run: Command = (world, _, { clusterName }) => {
  const session = requireSession(world.env, clusterName);
  const variables = exportsOf(session);
  // JSON holds nothing but findings, so there each variable is one.
  const values = Object.entries(variables).map(([subject, message]) => ({
    check: 'env',
    subject,
    outcome: 'pass' as const,
    message,
  }));
  return Promise.resolve({ findings: values, printed: exportLines(variables, pathFolders(session.tools)) });
};

export function exportLines(variables: Record<string, string>, folders: string[]): string {
  const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
  return lines.join('') + (folders.length > 0 ? `export PATH=${shellQuote(folders.join(':'))}:"$PATH"\n` : '');
}
