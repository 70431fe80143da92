import { describe, expect, test } from '@jest/globals';
import { baselineOf } from '../../../src/baseline/reduce.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { at, blamedIn, changed, gone, recordingOf, seen, time } from '../../support/cause-recordings.ts';
import { byOperator, bySuite, operator, polled, settings, suiteTest, widget } from '../../support/suite-recordings.ts';

/** The test creates a widget, changes it at 12 s, waits for the ConfigMap until `end`, and cleans up at once. */
function run(namespace: string, end: number, answer: (made: ReturnType<typeof settings>) => SourceEntry[]) {
  const [small, made] = [widget(namespace, { spec: { size: 1 } }), settings(namespace, { size: '1' })];
  const large = changed(small, { spec: { size: 2 } });
  return recordingOf(
    40,
    operator,
    [...bySuite(10, 'create', small), seen(10, small), ...byOperator(10.2, 'create', made), seen(10.2, made)],
    [...bySuite(12, 'patch', large), seen(12, large), ...answer(made), ...polled(12, end, made)],
    // The watch tells of it before the audit log does.
    [...bySuite(end + 0.05, 'delete', large), gone(end + 0.03, large), gone(end + 0.07, made)],
  );
}

type Answer = Parameters<typeof run>[2];

const writes =
  (size: string, lag = 0): Answer =>
  (made) => [...byOperator(12.5, 'update', made), seen(12.5 + lag, changed(made, { data: { size } }))];
const deletes: Answer = (made) => [...byOperator(12.5, 'delete', made), gone(12.5, made)];

/** What the comparison adds to the cause. The made-up namespaces share a word. */
function differences(green: Answer, red: Answer): string | undefined {
  const baseline = baselineOf(run('e2e-calm-heron', 13, green), [suiteTest('passed', 9, 14)], []);
  const tests = [suiteTest('failed', 9, 21, { failedAt: at(20.01) })];
  return blamedIn(run('e2e-calm-mule', 20, red), { tests, baseline })[0]?.split('was logged')[1];
}

const there = '(there pod/operator set that, 0.5s after that write of the test)';

test.each<[string, Answer, Answer, string]>([
  ['a missing write', writes('2'), () => [], `. Its data.size is "1", where in the last green run it was "2" ${there}`],
  [
    'a wrong value',
    writes('2'),
    writes('3'),
    `. Its data.size is "3", where in the last green run it was "2" ${there}`,
  ],
  [
    'a write that the watch showed late',
    writes('2', 0.54),
    () => [],
    `. Its data.size is "1", where in the last green run it was "2" ${there}`,
  ],
  [
    'a missing deletion',
    deletes,
    () => [],
    '. In the last green run pod/operator deleted it, 0.5s after that write of the test; here it is still there',
  ],
  [
    'a whole part that is missing',
    (made) => [
      ...byOperator(12.5, 'update', made),
      seen(12.5, changed(made, { spec: { port: { to: 80, tls: true } } })),
    ],
    () => [],
    `. Its spec is not set, where in the last green run it was {"port.to":80,"port.tls":true} ${there}`,
  ],
  ['the status of a built-in kind', (made) => [seen(12.5, changed(made, { status: { ready: 1 } }))], () => [], ''],
  ['no difference', writes('2'), writes('2'), ''],
])('%s', (_, green, red, told) => {
  expect(differences(green, red)).toBe(told);
});

describe('of the widget itself', () => {
  const mutation = { 'mutation.webhook.admission.k8s.io/round_0_index_0': '{"webhook":"defaults","mutated":true}' };
  const plain = widget('shop', { spec: { size: 1 } });
  const reported = (...statuses: object[]) =>
    statuses.flatMap((status, index) => [
      ...byOperator(10.5 + index, 'update', plain, { subresource: 'status' }),
      seen(10.5 + index, changed(plain, { status })),
    ]);
  const created = (made = plain, annotations = {}) => [...bySuite(10, 'create', made, { annotations }), seen(10, made)];

  function told(green: SourceEntry[], red: SourceEntry[], failedAt = 20): string {
    const baseline = baselineOf(recordingOf(40, operator, green), [suiteTest('passed', 9, 14)], []);
    const tests = [suiteTest('failed', 9, 21, { failedAt: at(failedAt + 0.01), message: 'spec.size: Invalid' })];
    const [cause = ''] = blamedIn(recordingOf(40, operator, red, polled(10.25, failedAt, plain)), { tests, baseline });
    return cause.split('was logged')[1] ?? cause;
  }

  test('more in its status is a difference, unless the red run has only got further', () => {
    const [ready, more] = [{ phase: 'Ready' }, { phase: 'Ready', extra: 1 }];
    const green = [...created(), ...reported(ready)];
    expect(told(green, [...created(), ...reported(more)])).toBe(
      '. Its status.extra is 1, where in the last green run it was not set',
    );
    expect(told(green, [...created(), ...reported(ready, more)])).toBe('');
  });

  test("a controller's answer is missing only if the test has waited for it", () => {
    const green = [...created(), ...reported({ phase: 'Ready' })];
    expect(told(green, created())).toContain('status.phase is not set');
    expect(told(green, created(), 10.5)).toBe('');
  });

  test('a mutation is gone only if the object shows it, and that needs no waiting', () => {
    const defaulted = changed(plain, { spec: { size: 1, colour: 'red' } });
    expect(told(created(defaulted, mutation), created(), 10.5)).toMatch(/spec.colour is not set.*webhook defaults/);
    expect(told(created(plain, mutation), created())).toBe('');
  });
});

test("what the operator wrote for a test beside it is not its answer to this one's write", () => {
  const other = byOperator(13, 'create', settings('e2e-other', {}));
  const tests = [suiteTest('failed', 9, 21, { failedAt: at(20.01) }), suiteTest('passed', 9, 25, { name: 'other' })];
  expect(
    blamedIn(
      run('e2e-calm-mule', 20, () => other),
      { tests },
    )[0],
  ).toContain('pod/operator wrote nothing');
});

test('what the test made before the recorder had listed its kind is compared too', () => {
  const listed = (size: string) => {
    const made = changed(settings('shop', { size }), { metadata: { creationTimestamp: time(9) } });
    const found = { ...seen(11, made), by: 'list' } as SourceEntry;
    return recordingOf(40, bySuite(10.2, 'create', made), found, polled(11, 12, made));
  };
  const baseline = baselineOf(listed('1'), [suiteTest('passed', 9, 14)], []);
  const [cause] = blamedIn(listed('2'), { tests: [suiteTest('failed', 9, 13, { failedAt: at(12.01) })], baseline });
  expect(cause).toMatch(/it was created by the test, .*data.size is "2", where in the last green run it was "1"/);
});
