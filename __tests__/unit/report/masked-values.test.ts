import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import type { Finding } from '../../../src/base/finding.ts';
import { renderAnnotations } from '../../../src/github/annotations.ts';
import { renderCauses } from '../../../src/report/causes-text.ts';
import { renderSummary } from '../../../src/report/markdown.ts';
import { groupedDisplay, progressOn } from '../../../src/report/progress.ts';
import { renderText } from '../../../src/report/text.ts';
import { wholeLines } from '../../../src/report/whole-lines.ts';
import { awkwardText, seeded } from '../../support/awkward-text.ts';
import { explanationSaying } from '../../support/explanations.ts';
import { maskedSpellings, maskerOf, type Masker } from '../../support/runner-masker.ts';

// No text around a value has these letters, so any of them that is left is a part of it.
const part = fc.string({ unit: fc.constantFrom('Ж', 'Щ', 'Ю', 'Я'), minLength: 4, maxLength: 12 });
const trace = /[ЖЩЮЯ]|#10[4-7]\d;|%D0/;

const sign = fc.constantFrom(
  ...String.raw`_ * | \ & < > " ' $ @ ! ~ # [ ] : :: % %0A , . / ; = - <b> &amp; &#1 é 😀`.split(' '),
  ...['`', '```', ' ', '  ', '\t', '\u00a0', ': ', '\n', '\r\n'],
);
const maskedValue = fc
  .tuple(fc.constantFrom('', '"', '::', ' ', '`', '<'), fc.array(fc.tuple(part, sign), { maxLength: 4 }), part)
  .map(([edge, middle, end]) => edge + middle.flat().join('') + end + edge);

// The padding moves a value across each length at which a text could be cut.
const padding = fc.oneof(
  fc.nat(70),
  fc.tuple(fc.constantFrom(200, 300, 600, 700, 1000, 2000, 3000, 4096), fc.nat(60)).map(([cut, back]) => cut - back),
);
const around = fc.oneof(
  fc.constant(''),
  awkwardText,
  awkwardText.map((text) => `${text}\n`),
);
const spelling = fc.oneof(fc.constant('plain'), fc.constantFrom(...Object.keys(maskedSpellings)));

const findingsSaying = (text: string): Finding[] =>
  (['fail', 'warn', 'pass'] as const).map((outcome) => ({
    check: 'checks',
    subject: text,
    outcome,
    message: text,
    timeline: [{ at: 0, what: text }],
  }));

/** What a reader gets of each place, with the text in every field that can hold one. */
const places: Record<string, (text: string, masker: Masker) => string | Promise<string>> = {
  summary: (text, { lines }) =>
    lines(
      renderSummary({
        title: text,
        findings: findingsSaying(text),
        facts: { [text]: [text] },
        times: [{ title: text, took: 1 }],
        explanation: explanationSaying(text, 4),
      }),
    ),
  annotations(text, { annotations }) {
    const causes = explanationSaying(text).causes.map((cause) => ({ ...cause, file: 'chart/values.yaml' }));
    return annotations(renderAnnotations(findingsSaying(text), {}, causes));
  },
  async log(text, { lines }) {
    const explanation = explanationSaying(text);
    for (const cause of explanation.causes) cause.message = 'it broke';
    let log = renderText(findingsSaying(text)) + renderCauses(explanation);
    await progressOn(groupedDisplay((more) => (log += more))).phase(text, (phase) =>
      Promise.try(() => phase.info(text)),
    );
    return lines(log);
  },
};

test.each(Object.entries(places))('the runner finds a masked value in the %s, however a pod spelt it', (_, shown) => {
  const cases = fc.record({
    value: maskedValue,
    spelling,
    padding: fc.oneof(fc.constant(0), padding),
    before: around,
    after: around,
  });
  const property = fc.property(cases, async ({ value, spelling, padding, before, after }) => {
    const masker = maskerOf(value);
    const text = before + 'x'.repeat(padding) + maskedSpellings[spelling]!(value) + after;
    // The runner itself misses a value of several lines in some spellings.
    fc.pre(!trace.test(masker.lines(text)));
    expect(await shown(text, masker)).not.toMatch(trace);
  });
  return fc.assert(property, { ...seeded, numRuns: 500 });
});

test.each(Object.entries(places))('a value is in the %s unless it is masked', async (_, shown) => {
  expect(await shown('it said a_b*c<d', maskerOf('another'))).toContain('it said a_b*c<d');
  expect(await shown('it said a_b*c<d', maskerOf('a_b*c<d'))).toContain('it said ***');
});

test.each([
  ['one\ntwo', 7, 'one\ntwo'],
  ['one\ntwo\nthree', 7, 'one\ntwo\n…'],
  [`${'x'.repeat(99)}\nthe reason`, 60, '(a line of 99 characters is left out)\nthe reason'],
])('a text is cut only between its lines: %j', (text, limit, shown) => {
  expect(wholeLines(text, limit)).toBe(shown);
});
