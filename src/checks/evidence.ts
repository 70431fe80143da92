import type { Evidence } from '../base/finding.ts';
import type { Api } from '../kube/api.ts';
import { describeEvent, readOwnEvents } from '../kube/events.ts';
import { readLogs } from '../kube/logs.ts';
import { labelOf, type ObjectRef } from '../kube/object-ref.ts';
import { whyUnwell } from '../kube/pod-health.ts';
import { podsOf, type Pod } from '../kube/pods.ts';
import type { Step } from './step.ts';

const shown = { subjects: 2, events: 5, logLines: 10 };
const within = 2000;

/** The recent events and logs of what a failed step was about, unfiltered. What cannot be read quickly is left out. */
export async function gatherEvidence({ target: { api }, subjects }: Step): Promise<Evidence[]> {
  const signal = AbortSignal.timeout(within);
  const sections = subjects
    .slice(0, shown.subjects)
    .flatMap((subject) => [eventsSection(api, subject, signal), podSection(api, subject, signal)]);
  const read = await Promise.allSettled(sections);
  return read.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
}

async function eventsSection(api: Api, subject: ObjectRef, signal: AbortSignal): Promise<Evidence[]> {
  const events = await readOwnEvents(api, subject, signal);
  return section('event', `Events of ${labelOf(subject)}`, events.slice(-shown.events).map(describeEvent));
}

/** Of a workload's pods, one that is not ready says the most. */
async function podSection(api: Api, subject: ObjectRef, signal: AbortSignal): Promise<Evidence[]> {
  const pods = (await podsOf(api, subject, signal)) ?? [];
  const pod: Pod | undefined = pods.find((each) => whyUnwell(each) !== undefined) ?? pods[0];
  if (!pod) return [];
  const { name } = pod.metadata;
  const ref = {
    ...subject,
    resource: { ...subject.resource, group: '', apiVersion: 'v1', kind: 'Pod', plural: 'pods' },
    name,
  };
  const events = subject.resource.kind === 'Pod' ? [] : await eventsSection(api, ref, signal);
  // The kubelet counts each 16 KiB of a long line as a line, so the first that it sends may start within a credential.
  const logs = await readLogs(api, pod, { signal, tailLines: 10 * shown.logLines }).catch(() => []);
  const tail = (text: string) => text.split('\n').filter(Boolean).slice(-shown.logLines);
  return [
    ...events,
    ...logs.flatMap(({ container, text }) => section('log', `Log of pod/${name} (${container})`, tail(text))),
  ];
}

const section = (source: Evidence['source'], heading: string, lines: string[]): Evidence[] =>
  lines.map((text) => ({ source, heading, text }));
