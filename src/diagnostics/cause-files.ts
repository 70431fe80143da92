import { renderAllCauses } from '../report/causes-text.ts';
import type { Bundle } from './bundle.ts';
import type { Found } from './find-causes.ts';
import { resourceConditions } from './recorded-files.ts';
import { reportOf } from './report-file.ts';
import { mapTestTexts, renderTests, testsFile } from './stored-tests.ts';

export const htmlFile = 'report.html';

/** What the journal says, for people: the causes, the report, and how each custom resource stood. */
export async function addCauseFiles(
  { explanation, basis, recording, tests = [] }: Partial<Found>,
  title: string,
  bundle: Bundle,
): Promise<void> {
  if (!explanation) return;
  bundle.notes.push(...explanation.unread);
  await bundle.addRendered(['causes.txt'], explanation, renderAllCauses);
  if (tests.length > 0) bundle.addFiltered([testsFile], renderTests(await bundle.filtered(tests, mapTestTexts)));
  if (!basis || !recording) return;
  await bundle.addComposed([htmlFile], (filter) => reportOf({ explanation, basis, recording, tests }, title, filter));
  const conditions = resourceConditions(recording);
  if (conditions.length > 0) bundle.add(['describe', 'custom-resources.txt'], `${conditions.join('\n')}\n`);
}
