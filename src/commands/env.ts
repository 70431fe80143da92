import { shellQuote } from '../base/text.ts';
import { exportsOf, pathFolders } from '../inputs/outputs.ts';
import { requireSession } from '../session/session.ts';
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
