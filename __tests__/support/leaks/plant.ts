import { testImages } from '../environment.ts';
import type { Alphabet } from './values.ts';

/** Gives all that kubectl printed, whether or not it failed. */
export type Kubectl = (args: string[], input?: object | string) => Promise<string>;

/** What a job does with one value. */
export interface Plant {
  /** Variables of the app, which runs both as a healthy pod and as a Deployment that crashes. */
  env?: object[];
  /** Arguments of the app. */
  args?: string[];
  /** The source of a volume that the app has at /mnt/NAME. */
  volume?: object;
  /** A shell command whose output the app logs as an error. It reads the value, and does not hold it. */
  logs?: string;
  objects?: object[];
  /** Runs once the app is up, and gives the cluster's answer. */
  request?: (kubectl: Kubectl) => Promise<string>;
  /** A step of the committed checks file. It fails. */
  check?: object;
  /** Variables of the step that runs the checks. */
  checkEnv?: Record<string, string>;
  /** Where the workspace has the value, outside the commit that is checked out. */
  file?: 'untracked' | 'ignored' | 'edited' | 'staged' | 'earlier commit' | 'git config';
  /** Where the cluster must show the value. Default: the answer to `request`, else the app's log, else the objects. */
  proof?: Proof;
  /** The recorder may have noted the value before any object held it, so only what leaves the runner counts. */
  isKnownLate?: true;
}

export type Proof = 'answer' | 'log' | 'objects' | 'events' | 'statuses';

/** `name` is the way's own, for its objects and variables. */
export type Way = [title: string, alphabet: Alphabet, plant: (value: string, name: string) => Plant];

export const object = (type: string, name: string, fields: object) => ({
  apiVersion: type.slice(0, type.lastIndexOf('/')),
  kind: type.slice(type.lastIndexOf('/') + 1),
  ...fields,
  metadata: { name, ...('metadata' in fields ? (fields.metadata as object) : {}) },
});

export const configMap = (name: string, data: object) => object('v1/ConfigMap', name, { data });
export const secret = (name: string, stringData: object, type?: string) =>
  object('v1/Secret', name, { stringData, type });
export const widget = (name: string, spec: object) => object('example.com/v1/Widget', name, { spec });

export function podSpec(container: object, more: object = {}) {
  const main = { name: 'main', image: testImages.busybox, imagePullPolicy: 'Never', command: ['sleep', '600'] };
  return { containers: [{ ...main, ...container }], terminationGracePeriodSeconds: 0, ...more };
}

export const pod = (name: string, container: object, more?: object) =>
  object('v1/Pod', name, { spec: podSpec(container, more) });

export function workload(kind: string, name: string, spec: object, more: object = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec };
  return object(`apps/v1/${kind}`, name, { spec: { selector: { matchLabels: labels }, template, ...more } });
}

export const shell = (script: string) => ['sh', '-c', script];

const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const widgetSpec = {
  ...anything,
  properties: {
    tier: { type: 'string', enum: ['gold', 'silver'] },
    serial: { type: 'string', pattern: '^SN-' },
    voucher: {
      type: 'string',
      maxLength: 64,
      'x-kubernetes-validations': [{ rule: 'false', messageExpression: "'no such voucher: ' + self" }],
    },
  },
};

export const widgetDefinition = object('apiextensions.k8s.io/v1/CustomResourceDefinition', 'widgets.example.com', {
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', properties: { spec: widgetSpec, status: anything } } },
      },
    ],
  },
});
