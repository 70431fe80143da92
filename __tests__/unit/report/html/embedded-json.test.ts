import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { embeddedJson } from '../../../../src/report/html/embedded-json.ts';
import type { PageData } from '../../../../src/report/html/page-data.ts';
import { printable } from '../../../../src/report/inert.ts';
import { awkwardText, seeded } from '../../../support/awkward-text.ts';
import { explanationSaying } from '../../../support/explanations.ts';
import { crowdedJob, shopJob, traced } from '../../../support/traces.ts';

const shop = { title: 't', ...shopJob.overview };

test('a small job is kept whole', () => {
  expect(JSON.parse(embeddedJson(shop))).toEqual(shop);
});

test('any text comes back as printable text, and cannot end its element', async () => {
  const saying = (text: string) => ({ title: text, causes: explanationSaying(text).causes.map(traced) });
  const property = fc.property(awkwardText, (awkward) => {
    const text = `</script><!--${awkward}`;
    const json = embeddedJson({ ...shop, ...saying(text) });
    expect(json).not.toContain('<');
    expect(JSON.parse(json)).toMatchObject(saying(printable(text)));
  });
  await fc.assert(property, seeded);
});

test('of too much evidence both ends are kept, and what is left out is counted', () => {
  const json = embeddedJson({ title: 't', ...crowdedJob(100, 180).overview });
  expect(Buffer.byteLength(json)).toBeLessThanOrEqual(4_000_000);
  const { lanes, leftOut } = JSON.parse(json) as PageData;
  const texts = lanes[0]!.bars[0]!.evidence.map(({ text }) => text);
  expect(texts).toHaveLength(21);
  expect([texts[0], texts[10], texts[20]].join()).toMatch(/go:0 .*160 more left out.*go:179 /);
  expect(leftOut).toEqual(["Of each problem's evidence, all but 20 lines."]);
});
