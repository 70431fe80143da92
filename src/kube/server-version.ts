import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { isWithinSkew, minorOf } from '../tools/versions.ts';
import type { Api } from './api.ts';

/** What kindguard relies on and older servers lack, with the minor version that brought it. */
const features = {
  // apiserver_admission_webhook_fail_open_count
  webhookCounters: { since: 24, without: 'the webhooks guard and waiting for a webhook' },
  // kind writes kubeadm's v1beta2 before that, which has no folder of patches.
  auditLog: { since: 23, without: 'the audit log' },
  endpointSlices: { since: 21, without: 'the proof of DNS, and what needs the endpoints of a Service' },
  rootCa: { since: 20, without: 'the wait for kube-root-ca.crt' },
};

export type Feature = keyof typeof features;

/** Such as `v1.37.0`. Undefined if the server does not say: it is then held to all that a current one can do. */
export const serverVersion = (api: Api, signal: AbortSignal): Promise<string | undefined> =>
  api.get<{ gitVersion?: string }>('/version', { signal }).then(
    ({ gitVersion = '' }) => /^v1\.\d+\.\d+/.exec(gitVersion)?.[0],
    () => undefined,
  );

/** Undefined unless a server of that version is known to lack the feature. */
export function whyLacking(feature: Feature, version: string | undefined): string | undefined {
  const { since } = features[feature];
  return version && minorOf(version) < since
    ? `it needs Kubernetes 1.${since} or later, and this is ${version}`
    : undefined;
}

/** `kubectl` is the version that kindguard chose, if it chose one. */
export function serverWarnings(version: string | undefined, kubectl?: string): Finding[] {
  if (!version) return [];
  const leftOut = Object.values(features).flatMap(({ since, without }) => (minorOf(version) < since ? without : []));
  const messages = [
    leftOut.length > 0 && `this version is too old for some of kindguard. Left out: ${leftOut.join('; ')}.`,
    kubectl &&
      !isWithinSkew(kubectl, version) &&
      `kubectl ${kubectl} is more than one minor version away from it. Set "kubectl_version: ${version}".`,
  ];
  const about = { check: 'version', subject: `Kubernetes ${version}`, advice: [seeManual('an-older-kubernetes')] };
  return messages.flatMap((message): Finding[] => (message ? [{ ...about, outcome: 'warn', message }] : []));
}
