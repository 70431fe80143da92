import { objectsOf, servedKinds } from '../history/objects.ts';
import type { Resource } from '../kube/discovery.ts';
import { kindOfSource } from '../recording/entry.ts';
import type { Recording } from '../recording/recording.ts';

// A journal of format 1 or 2 has a digest of some kinds of object, and no discovery.

/** So does a later one whose discovery could never be read. */
export const lacksDiscovery = (recording: Recording): boolean => !servedKinds(recording).has('pods');

export const hasOnlyDigests = (recording: Recording): boolean =>
  lacksDiscovery(recording) && !objectsOf(recording, 'pods')[0]?.first.state.metadata.resourceVersion;

const shortNames = new Map(
  Object.entries({
    ...{ pods: 'po', services: 'svc', deployments: 'deploy', daemonsets: 'ds', statefulsets: 'sts', events: 'ev' },
    ...{ nodes: 'no', namespaces: 'ns', persistentvolumeclaims: 'pvc', persistentvolumes: 'pv' },
    ...{ storageclasses: 'sc', customresourcedefinitions: 'crd', helmreleases: 'hr' },
  }),
);

/** Of other kinds the digest lacks what the columns count, and a healthy Deployment would show as 0/1. */
export const digestsFillTable = (name: string): boolean => name === 'pods' || name === 'events';

const inAll = ['pods', 'services', 'deployments', 'daemonsets', 'statefulsets', 'jobs'];

/** The kinds of which there has been an object. */
export const kindsOfObjects = (recording: Recording): Resource[] =>
  [...recording.entries.keys()].flatMap((source) => {
    const name = kindOfSource(source) ?? '';
    const [first] = objectsOf(recording, name);
    if (!first || name === 'helm-records') return [];
    const [plural = '', ...rest] = name.split('.');
    const group = rest.join('.');
    const version = first.first.state.apiVersion?.split('/').at(-1) ?? 'v1';
    return {
      ...{ group, version, apiVersion: group ? `${group}/${version}` : version },
      ...{ kind: first.kind, plural, singular: first.kind.toLowerCase() },
      shortNames: [shortNames.get(plural) ?? []].flat(),
      categories: inAll.includes(plural) ? ['all'] : undefined,
      namespaced: objectsOf(recording, name).some(({ namespace }) => namespace),
      verbs: ['get', 'list', 'watch'],
    };
  });
