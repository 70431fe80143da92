// A suite, a widget and its operator, as a recording has them. A time is in seconds from the start.
import type { Test } from '../../src/suites/test.ts';
import type { Sent } from './audit-lines.ts';
import { at, object, pod, requested, running, seen, type Made, type Parts } from './cause-recordings.ts';

const operatorPod = pod('system/operator', running());

export const widget = (namespace: string, parts?: Parts): Made => object('Widget.example.com', `${namespace}/a`, parts);
export const settings = (namespace: string, data: object): Made => object('ConfigMap', `${namespace}/a`, { data });

function about({ apiVersion, kind, metadata: { namespace, name } }: Made): Sent {
  return { group: apiVersion.split('/').at(-2), resource: `${kind.toLowerCase()}s`, namespace, name };
}

const codeOf = (verb: string) => (verb === 'create' ? 201 : 200);

export const bySuite = (second: number, verb: string, made: Made, more?: Sent) =>
  requested({
    ...{ at: second, user: 'kubernetes-admin', pod: '', agent: 'e2e.test/v0.0.0' },
    ...{ verb, code: codeOf(verb), ...about(made), ...more },
  });

export const byOperator = (second: number, verb: string, made: Made, more?: Sent) =>
  requested({ at: second, pod: operatorPod.metadata.uid, verb, code: codeOf(verb), ...about(made), ...more });

/** Four times a second. */
export const polled = (since: number, until: number, made: Made, more?: Sent) =>
  Array.from({ length: (until - since) * 4 + 1 }, (_, index) => bySuite(since + index / 4, 'get', made, more)).flat();

export const operator = [
  seen(0, operatorPod),
  ...byOperator(0, 'watch', widget(''), { namespace: '', name: undefined }),
];

export const suiteTest = (outcome: Test['outcome'], start: number, end: number, more?: Partial<Test>): Test => ({
  ...{ name: 'resizes', scope: 'test', outcome, timing: 'exact' },
  ...{ start: at(start), end: at(end), duration: (end - start) * 1000, ...more },
});
