import type * as k8s from '@kubernetes/client-node';
import { countOf, lastTimeOf, type Event } from '../../kube/events.ts';
import type { Raw } from '../../kube/objects.ts';
import { asCoreEvent } from '../new-events.ts';
import { Age, age, columnsOf, count, createdAt, isTrue, listed, none, type Columns, type Loose } from './columns.ts';

const unknown = '<unknown>';

const eventColumns: Columns<Event> = {
  'Last Seen': (event, now) => age(lastTimeOf(event), now),
  Type: ({ type }) => type,
  Reason: ({ reason }) => reason,
  Object: ({ involvedObject: { kind = '', name } }) => kind.toLowerCase() + (name ? `/${name}` : ''),
  '+Subobject': ({ involvedObject }) => involvedObject.fieldPath,
  '+Source': ({ source, reportingComponent, reportingInstance }) =>
    [source?.component || reportingComponent, source?.host || reportingInstance].filter(Boolean).join(', '),
  Message: ({ message }) => message?.trim(),
  '+First Seen': ({ firstTimestamp, eventTime }, now) => age(firstTimestamp ?? eventTime, now),
  '+Count': (event) => countOf(event) || 1,
  '+Name': ({ metadata }) => metadata.name,
};

const newEventColumns: Columns<object> = Object.fromEntries(
  Object.entries(eventColumns).map(([heading, cell]) => [heading, (event, now) => cell(asCoreEvent(event), now)]),
);

const addressOf = ({ status }: Loose<Raw<k8s.V1Node>>, type: string) =>
  status?.addresses?.find((each) => each.type === type)?.address ?? none;

const subjectsOf = (kind: string) => (binding: Loose<Pick<k8s.V1RoleBinding, 'subjects'>>) =>
  (binding.subjects ?? [])
    .filter((each) => each.kind === kind)
    .map(({ namespace = '', name }) => (kind === 'ServiceAccount' ? `${namespace}/${name}` : name))
    .join(', ');

const bindingColumns = columnsOf<k8s.V1RoleBinding>({
  Role: ({ roleRef }) => `${roleRef?.kind}/${roleRef?.name}`,
  Age,
  '+Users': subjectsOf('User'),
  '+Groups': subjectsOf('Group'),
  '+ServiceAccounts': subjectsOf('ServiceAccount'),
});

const quotasOf =
  (areLimits: boolean) =>
  ({ status }: Loose<Pick<k8s.V1ResourceQuota, 'status'>>) =>
    Object.keys(status?.hard ?? {})
      .filter((name) => name.startsWith('limits.') === areLimits)
      .sort()
      .map((name) => `${name}: ${status?.used?.[name] ?? 0}/${status?.hard?.[name]}`)
      .join(', ');

const webhookColumns = columnsOf<k8s.V1ValidatingWebhookConfiguration>({
  Webhooks: ({ webhooks }) => count(webhooks),
  Age,
});

export const clusterColumns: Record<string, Columns> = {
  events: eventColumns,
  'events.events.k8s.io': newEventColumns,
  namespaces: columnsOf<k8s.V1Namespace>({ Status: ({ status }) => status?.phase, Age }),
  nodes: columnsOf<k8s.V1Node>({
    Status(node) {
      const hasReported = node.status?.conditions?.some(({ type }) => type === 'Ready');
      const word = isTrue(node, 'Ready') ? 'Ready' : hasReported ? 'NotReady' : 'Unknown';
      return node.spec?.unschedulable ? `${word},SchedulingDisabled` : word;
    },
    Roles: ({ metadata }) =>
      listed(
        Object.keys(metadata?.labels ?? {})
          .flatMap((key) => /^node-role\.kubernetes\.io\/(.+)/.exec(key)?.[1] ?? [])
          .sort(),
        none,
      ),
    Age,
    Version: ({ status }) => status?.nodeInfo?.kubeletVersion,
    '+Internal-IP': (node) => addressOf(node, 'InternalIP'),
    '+External-IP': (node) => addressOf(node, 'ExternalIP'),
    '+OS-Image': ({ status }) => status?.nodeInfo?.osImage || unknown,
    '+Kernel-Version': ({ status }) => status?.nodeInfo?.kernelVersion || unknown,
    '+Container-Runtime': ({ status }) => status?.nodeInfo?.containerRuntimeVersion || unknown,
  }),
  configmaps: columnsOf<k8s.V1ConfigMap>({ Data: ({ data, binaryData }) => count(data) + count(binaryData), Age }),
  secrets: columnsOf<k8s.V1Secret>({ Type: ({ type }) => type, Data: ({ data }) => count(data), Age }),
  serviceaccounts: columnsOf<k8s.V1ServiceAccount>({ Secrets: ({ secrets }) => count(secrets), Age }),
  resourcequotas: columnsOf<k8s.V1ResourceQuota>({ Request: quotasOf(false), Limit: quotasOf(true), Age }),
  limitranges: createdAt,
  'roles.rbac.authorization.k8s.io': createdAt,
  'clusterroles.rbac.authorization.k8s.io': createdAt,
  'rolebindings.rbac.authorization.k8s.io': bindingColumns,
  'clusterrolebindings.rbac.authorization.k8s.io': bindingColumns,
  'customresourcedefinitions.apiextensions.k8s.io': createdAt,
  'mutatingwebhookconfigurations.admissionregistration.k8s.io': webhookColumns,
  'validatingwebhookconfigurations.admissionregistration.k8s.io': webhookColumns,
  'apiservices.apiregistration.k8s.io': columnsOf<k8s.V1APIService>({
    Service: ({ spec }) => (spec?.service ? `${spec.service.namespace}/${spec.service.name}` : 'Local'),
    Available({ status: { conditions } = {} }) {
      const { status = 'Unknown', reason } = conditions?.find(({ type }) => type === 'Available') ?? {};
      return status !== 'True' && reason ? `${status} (${reason})` : status;
    },
    Age,
  }),
  'certificatesigningrequests.certificates.k8s.io': columnsOf<k8s.V1CertificateSigningRequest>({
    Age,
    SignerName: ({ spec }) => spec?.signerName,
    Requestor: ({ spec }) => spec?.username,
    RequestedDuration: ({ spec }) =>
      spec?.expirationSeconds ? age(new Date(0).toISOString(), spec.expirationSeconds * 1000) : none,
    Condition: (request) =>
      listed([
        ['Denied', 'Approved'].find((type) => isTrue(request, type)) ?? 'Pending',
        ...(isTrue(request, 'Failed') ? ['Failed'] : []),
        ...(request.status?.certificate ? ['Issued'] : []),
      ]),
  }),
  'priorityclasses.scheduling.k8s.io': columnsOf<k8s.V1PriorityClass>({
    Value: ({ value }) => value,
    'Global-Default': ({ globalDefault = false }) => globalDefault,
    Age,
    PreemptionPolicy: ({ preemptionPolicy }) => preemptionPolicy,
  }),
  'runtimeclasses.node.k8s.io': columnsOf<k8s.V1RuntimeClass>({ Handler: ({ handler }) => handler, Age }),
};
