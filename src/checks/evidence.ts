import type { Evidence } from '../base/finding.ts';
import type { Api } from '../kube/api.ts';
import { describeEvent, readEvents } from '../kube/events.ts';
import { readLogs } from '../kube/logs.ts';
import { labelOf, type ObjectRef } from '../kube/object-ref.ts';
import { whyUnwell } from '../kube/pod-health.ts';
import { podsOf, type Pod } from '../kube/pods.ts';
import { readSecretValues } from '../kube/secrets.ts';
import type { Step } from './step.ts';

const shown = { subjects: 2, events: 5, logLines: 10 };
const within = 2000;

/**
 * The recent events and logs of what a failed step was about. What cannot be read quickly is left out, and so is
 * everything when the Secrets that it may repeat cannot be.
 */
export async function gatherEvidence({ target: { api }, subjects, mask }: Step): Promise<Evidence[]> {
  const signal = AbortSignal.timeout(within);
  const sections = subjects
    .slice(0, shown.subjects)
    .flatMap((subject) => [eventsSection(api, subject, signal), podSection(api, subject, signal)]);
  // A log, a command or the server may repeat a secret that no step has touched.
  const [secrets, read] = await Promise.all([
    readSecretValues(api, signal).catch(() => undefined),
    Promise.allSettled(sections),
  ]);
  if (!secrets) return [];
  for (const value of secrets) mask.hide(value);
  return read.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
}

async function eventsSection(api: Api, subject: ObjectRef, signal: AbortSignal): Promise<Evidence[]> {
  const events = await readEvents(api, subject, signal);
  return section('event', `Events of ${labelOf(subject)}`, events.slice(-shown.events).map(describeEvent));
}

/** Of a workload's pods, one that is not ready says the most. */
async function podSection(api: Api, subject: ObjectRef, signal: AbortSignal): Promise<Evidence[]> {
  const pods = (await podsOf(api, subject, signal)) ?? [];
  const pod: Pod | undefined = pods.find((each) => whyUnwell(each) !== undefined) ?? pods[0];
  if (!pod) return [];
  const { name } = pod.metadata;
  const ref = { ...subject, resource: { ...subject.resource, kind: 'Pod' }, name };
  const events = subject.resource.kind === 'Pod' ? [] : await eventsSection(api, ref, signal);
  const logs = await readLogs(api, pod, { signal, tailLines: shown.logLines }).catch(() => []);
  const tail = (text: string) => text.split('\n').filter(Boolean).slice(-shown.logLines);
  return [
    ...events,
    ...logs.flatMap(({ container, text }) => section('log', `Log of pod/${name} (${container})`, tail(text))),
  ];
}

const section = (source: Evidence['source'], heading: string, lines: string[]): Evidence[] =>
  lines.map((text) => ({ source, heading, text }));
