import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import type { Api } from '../../../src/kube/api.ts';
import { noCalls, parseAdmissionCounters, readAdmissionCounters } from '../../../src/webhooks/admission-counters.ts';

test('the counters tell an answer from a failure, whatever its code', () => {
  const labels = 'name="a.example.com",operation="CREATE"';
  const page = `# HELP
apiserver_admission_match_condition_evaluation_errors_total{kind="policy",${labels},type="admit"} 16
apiserver_admission_match_condition_evaluation_errors_total{kind="webhook",${labels},type="admit"} 8
apiserver_admission_match_condition_exclusions_total{kind="policy",${labels},type="admit"} 64
apiserver_admission_match_condition_exclusions_total{kind="webhook",${labels},type="admit"} 32
apiserver_admission_webhook_fail_open_count{name="a.example.com",type="admit"} 1
apiserver_admission_webhook_rejection_count{error_type="calling_webhook_error",${labels},type="validating"} 2
apiserver_admission_webhook_rejection_count{error_type="no_error",${labels},rejection_code="500",type="validating"} 4
apiserver_admission_webhook_request_total{code="200",${labels},rejected="false",type="validating"} 1e+06
apiserver_admission_webhook_request_total{code="500",${labels},rejected="true",type="validating"} 4
apiserver_admission_webhook_request_total{code="503",${labels},rejected="false",type="admit"} 1
process_start_time_seconds 1.70000000025e+09`;
  expect(parseAdmissionCounters(page)).toEqual({
    server: 1_700_000_000_250,
    webhooks: new Map([
      ['mutating a.example.com', { ...noCalls, skipped: 1, errored: 8, excluded: 32 }],
      ['validating a.example.com', { ...noCalls, failed: 2, answered: 1_000_004 }],
    ]),
  });
});

test('those who ask together share a read, and nobody gets one that began before they asked', async () => {
  let reads = 0;
  const text = async () => {
    const page = `\nprocess_start_time_seconds ${++reads}`;
    await nextTurn();
    await nextTurn();
    return page;
  };
  const api = { text } as unknown as Api;
  const read = async () => (await readAdmissionCounters(api, new AbortController().signal)).server / 1000;
  const early = [read(), read()];
  await nextTurn();
  expect(await Promise.all([...early, read(), read(), read()])).toEqual([1, 1, 2, 2, 2]);
});

test('a server that does not count skipped calls cannot vouch for a webhook that it has called', () => {
  const called = 'apiserver_admission_webhook_admission_duration_seconds_count{name="a.example.com"} 1';
  const read = (version: string, line: string) => () =>
    parseAdmissionCounters(
      `# HELP\n${line}\nkubernetes_build_info{compiler="gc",git_version="${version}"} 1\nprocess_start_time_seconds 1`,
    );
  expect(read('v1.23.17', called)).toThrow('it needs Kubernetes 1.24 or later, and this is v1.23.17');
  expect(read('v1.23.17', '')).not.toThrow();
  expect(read('v1.24.0', called)).not.toThrow();
});
