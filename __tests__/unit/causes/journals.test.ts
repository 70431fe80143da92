import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { explain } from '../../../src/causes/explain.ts';
import { readJournal } from '../../../src/recording/journal.ts';
import type { Recording } from '../../../src/recording/recording.ts';
import { caseSets, causeFixtures, isNamed, readCases, wrongAnswer, type Truth } from '../../support/cause-cases.ts';
import { useSandbox } from '../../support/inputs.ts';
import { unpackJournal } from '../../support/journals.ts';

const sandbox = useSandbox();
const ofRealSoftware = JSON.parse(readFileSync(join(causeFixtures, 'real-software.json'), 'utf8')) as Record<
  string,
  Truth[]
>;
const journals: [string, Truth[]][] = [
  ...caseSets.map((set): [string, Truth[]] => [set, readCases(set)]),
  ...Object.entries(ofRealSoftware),
];

describe.each(journals)('the journal of %s', (name, truths) => {
  let recording: Recording;
  beforeAll(async () => void (recording = await readJournal(unpackJournal(sandbox, name))));

  test('is whole, and each analyser can judge it', () => {
    expect(recording.flaw).toBeUndefined();
    expect(explain(recording).explanation.unread.join('\n')).not.toContain('could not be judged');
  });

  test.each(truths.filter(isNamed))('$id', (truth) => {
    const { causes } = explain(recording, { namespaces: truth.namespace ? [truth.namespace] : [] }).explanation;
    expect(wrongAnswer(truth, causes)).toBeUndefined();
  });
});
