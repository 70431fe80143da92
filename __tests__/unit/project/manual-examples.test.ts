import { describe, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import type { Finding } from '../../../src/base/finding.ts';
import { defineProgram } from '../../../src/commands/program.ts';
import { inputNames } from '../../../src/inputs/inputs.ts';
import { outputs } from '../../../src/inputs/outputs.ts';
import { parseSettings } from '../../../src/inputs/settings.ts';
import { readKindConfig } from '../../../src/kind/config/read.ts';
import { renderJson } from '../../../src/report/json.ts';
import { lintWorkflow } from '../../support/actionlint.ts';
import { codeBlocks, pages, projectFiles, readProjectFile } from '../../support/manual.ts';

interface Step {
  uses?: string;
  with?: Record<string, string>;
}

interface CompositeAction {
  inputs: object;
  runs: { steps: Step[] };
}

const examples = [
  ...pages.flatMap((page) =>
    codeBlocks(page).map((block, index) => ({ ...block, place: `${page}, block ${index + 1}` })),
  ),
  ...projectFiles('.github/workflows/*', 'examples/*/workflow.yaml').map((place) => ({
    place,
    language: 'yaml',
    text: readProjectFile(place),
  })),
];

/** An example that is a list holds steps, and another is a composite action. actionlint knows no background steps yet. */
function asWorkflow(text: string): string {
  const example = parse(text.replaceAll(/^( {2}background: true|- wait: \w+)\n/gm, '')) as Step[] | CompositeAction;
  const { inputs, runs } = Array.isArray(example) ? { inputs: {}, runs: { steps: example } } : example;
  return stringify({
    on: { workflow_dispatch: { inputs } },
    jobs: { e2e: { 'runs-on': 'ubuntu-latest', steps: runs.steps } },
  });
}

describe.each(examples.filter(({ language, text }) => language === 'yaml' && /^[ -]*uses:/m.test(text)))(
  'the workflow in $place',
  ({ text }) => {
    const workflow = /^jobs:/m.test(text) ? text : asWorkflow(text);

    test('passes actionlint', async () => {
      expect(await lintWorkflow(workflow)).toBe('');
    });

    test('uses only inputs, values and outputs that the action has', () => {
      const { jobs } = parse(workflow, { schema: 'failsafe' }) as { jobs: Record<string, { steps: Step[] }> };
      const steps = Object.values(jobs).flatMap(({ steps }) => steps);
      for (const { with: given = {} } of steps.filter(({ uses = '' }) => /^\.\/$|\/kindguard@/.test(uses))) {
        expect(inputNames).toEqual(expect.arrayContaining(Object.keys(given)));
        const filled = Object.entries(given).map(([name, value]) => [name, value.replaceAll(/\$\{\{.*?\}\}/g, '1')]);
        const { config } = parseSettings(Object.fromEntries(filled) as Record<string, string>);
        if (config?.includes('\n')) readKindConfig(config);
      }
      const read = workflow.match(/(?<=steps\.\w+\.outputs\.)\w+/g) ?? [];
      expect(Object.keys(outputs)).toEqual(expect.arrayContaining([...read]));
    });
  },
);

const calls = examples.flatMap(({ place, language, text }) => {
  const call = language === 'go' ? /\bkindguard\((".*)\)/g : /(?:^[ \t]*|[:({&|] *)kindguard ([^\n#;)&|>]+)/gm;
  const word = language === 'go' ? /"[^"]*"/g : /"[^"]*"|'[^']*'|\S+/g;
  if (!['sh', 'make', 'yaml', 'go'].includes(language)) return [];
  return [...text.replaceAll('\\\n', '').matchAll(call)].map(([, words = '']) => ({
    place,
    words: words.trim(),
    args: (words.match(word) ?? []).map((each) => each.replaceAll(/["']/g, '')),
  }));
});

test.each(calls)('the command takes $words, from $place', async ({ args }) => {
  const program = defineProgram();
  const reached: string[] = [];
  for (const command of program.commands) command.action(() => void reached.push(command.name()));
  await program.parseAsync(args, { from: 'user' });
  expect(reached).toEqual([args[0]]);
});

test('the JSON on the page of the command is what the command prints', () => {
  const { text } = codeBlocks('docs/command.md').find(({ language }) => language === 'json')!;
  expect(renderJson((JSON.parse(text) as { findings: Finding[] }).findings)).toBe(text);
});
