import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { embeddedJson } from '../../../../src/report/html/embedded-json.ts';
import type { PageData } from '../../../../src/report/html/page-data.ts';
import { printable } from '../../../../src/report/inert.ts';
import { awkwardText, seeded } from '../../../support/awkward-text.ts';
import { explanationSaying } from '../../../support/explanations.ts';
import { largeJob, shopJob } from '../../../support/timelines.ts';

test('a small job is kept whole', () => {
  expect(JSON.parse(embeddedJson({ title: 't', ...shopJob }))).toEqual({ title: 't', ...shopJob });
});

test('any text comes back as printable text, and cannot end its element', async () => {
  const property = fc.property(awkwardText, (awkward) => {
    const text = `</script><!--${awkward}`;
    const json = embeddedJson({ ...shopJob, title: text, explanation: explanationSaying(text) });
    expect(json).not.toContain('<');
    expect(JSON.parse(json)).toMatchObject({ title: printable(text), explanation: explanationSaying(printable(text)) });
  });
  await fc.assert(property, seeded);
});

test('of too much evidence both ends are kept, and what is left out is counted', () => {
  const json = embeddedJson({ title: 't', ...largeJob(100, 180) });
  expect(Buffer.byteLength(json)).toBeLessThanOrEqual(8_000_000);
  const texts = (JSON.parse(json) as PageData).timeline.lanes[0]!.bars[0]!.evidence.map(({ text }) => text);
  expect(texts).toHaveLength(21);
  expect([texts[0], texts[10], texts[20]].join()).toMatch(/go:0 .*160 more left out.*go:179 /);
});
