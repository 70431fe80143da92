import { renderAllCauses } from '../report/causes-text.ts';
import { renderHtml } from '../report/html/html.ts';
import type { Bundle } from './bundle.ts';
import type { Found } from './find-causes.ts';
import { resourceConditions } from './recorded-files.ts';
import { mapTestTexts, renderTests, testsFile } from './stored-tests.ts';

export const htmlFile = 'report.html';

/** What the journal says, for people: the causes, the report, and how each custom resource stood. */
export async function addCauseFiles(
  { explanation, timeline, recording, tests = [] }: Partial<Found>,
  title: string,
  bundle: Bundle,
): Promise<void> {
  if (!explanation) return;
  bundle.notes.push(...explanation.unread);
  await bundle.addRendered(['causes.txt'], explanation, renderAllCauses);
  if (tests.length > 0) bundle.addFiltered([testsFile], renderTests(await bundle.filtered(tests, mapTestTexts)));
  if (!timeline || !recording) return;
  await bundle.addRendered([htmlFile], { explanation, timeline }, (shown) =>
    renderHtml(shown.explanation, shown.timeline, title),
  );
  const conditions = resourceConditions(recording);
  if (conditions.length > 0) bundle.add(['describe', 'custom-resources.txt'], `${conditions.join('\n')}\n`);
}
