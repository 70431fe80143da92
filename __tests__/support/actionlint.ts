import { execa } from 'execa';

/** What actionlint has against the workflow: empty when it passes. `scripts/test` installs it. */
export async function lintWorkflow(text: string): Promise<string> {
  const { failed, all, shortMessage } = await execa('actionlint', ['-no-color', '-'], {
    input: text,
    all: true,
    reject: false,
  });
  return failed ? all || `${shortMessage}. Run the tests with scripts/test.` : '';
}
