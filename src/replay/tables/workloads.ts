import type * as k8s from '@kubernetes/client-node';
import type { Json } from '../../kube/objects.ts';
import { Age, age, columnsOf, count, isTrue, labelsText, listed, none, selectorCell, unset } from './columns.ts';
import type { Columns, Loose } from './columns.ts';
import { podColumns } from './pods.ts';

type Template = Loose<Json<k8s.V1PodTemplateSpec>>;

const namesIn = (template?: Template) => listed(template?.spec?.containers?.map(({ name }) => name));
const imagesIn = (template?: Template) => listed(template?.spec?.containers?.map(({ image }) => image));

const containers: Columns<{ spec?: { template?: Template } }> = {
  '+Containers': ({ spec }) => namesIn(spec?.template),
  '+Images': ({ spec }) => imagesIn(spec?.template),
};

const selector: Columns<{ spec?: { selector?: Loose<k8s.V1LabelSelector> } }> = {
  '+Selector': ({ spec }) => selectorCell(spec?.selector),
};

type Replicated = { spec?: { replicas?: number }; status?: { replicas?: number; readyReplicas?: number } };

const Ready = ({ spec, status }: Replicated) => `${status?.readyReplicas ?? 0}/${spec?.replicas ?? 0}`;

const replicas: Columns<Replicated> = {
  Desired: ({ spec }) => spec?.replicas ?? 0,
  Current: ({ status }) => status?.replicas ?? 0,
  Ready: ({ status }) => status?.readyReplicas ?? 0,
};

export const workloadColumns: Record<string, Columns> = {
  pods: podColumns,
  podtemplates: columnsOf<k8s.V1PodTemplate>({
    Containers: ({ template }) => namesIn(template),
    Images: ({ template }) => imagesIn(template),
    'Pod Labels': ({ template }) => labelsText(template?.metadata?.labels),
  }),
  replicationcontrollers: columnsOf<k8s.V1ReplicationController>({
    ...replicas,
    Age,
    ...containers,
    '+Selector': ({ spec }) => labelsText(spec?.selector),
  }),
  'replicasets.apps': { ...replicas, Age, ...containers, ...selector },
  'deployments.apps': columnsOf<k8s.V1Deployment>({
    Ready,
    'Up-to-date': ({ status }) => status?.updatedReplicas ?? 0,
    Available: ({ status }) => status?.availableReplicas ?? 0,
    Age,
    ...containers,
    ...selector,
  }),
  'statefulsets.apps': { Ready, Age, ...containers },
  'daemonsets.apps': columnsOf<k8s.V1DaemonSet>({
    Desired: ({ status }) => status?.desiredNumberScheduled ?? 0,
    Current: ({ status }) => status?.currentNumberScheduled ?? 0,
    Ready: ({ status }) => status?.numberReady ?? 0,
    'Up-to-date': ({ status }) => status?.updatedNumberScheduled ?? 0,
    Available: ({ status }) => status?.numberAvailable ?? 0,
    'Node Selector': ({ spec }) => labelsText(spec?.template?.spec?.nodeSelector),
    Age,
    ...containers,
    ...selector,
  }),
  'controllerrevisions.apps': columnsOf<k8s.V1ControllerRevision>({
    Controller({ metadata }) {
      const owner = metadata?.ownerReferences?.find(({ controller }) => controller);
      const group = owner?.apiVersion?.split('/').at(-2);
      return owner ? `${owner.kind?.toLowerCase()}${group ? `.${group}` : ''}/${owner.name}` : none;
    },
    Revision: ({ revision }) => revision,
    Age,
  }),
  'jobs.batch': columnsOf<k8s.V1Job>({
    Status: (job) =>
      ['Complete', 'Failed'].find((type) => isTrue(job, type)) ??
      (job.metadata?.deletionTimestamp && 'Terminating') ??
      ['Suspended', 'FailureTarget', 'SuccessCriteriaMet'].find((type) => isTrue(job, type)) ??
      'Running',
    Completions({ spec: { completions, parallelism = 0 } = {}, status }) {
      return `${status?.succeeded ?? 0}/${completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1)}`;
    },
    Duration: ({ status }, now) =>
      status?.startTime && age(status.startTime, Date.parse(status.completionTime ?? '') || now),
    Age,
    ...containers,
    ...selector,
  }),
  'cronjobs.batch': columnsOf<k8s.V1CronJob>({
    Schedule: ({ spec }) => spec?.schedule,
    Timezone: ({ spec }) => spec?.timeZone ?? none,
    Suspend: ({ spec }) => (spec?.suspend === undefined ? unset : spec.suspend ? 'True' : 'False'),
    Active: ({ status }) => count(status?.active),
    'Last Schedule': ({ status }, now) => (status?.lastScheduleTime ? age(status.lastScheduleTime, now) : none),
    Age,
    '+Containers': ({ spec }) => namesIn(spec?.jobTemplate?.spec?.template),
    '+Images': ({ spec }) => imagesIn(spec?.jobTemplate?.spec?.template),
    '+Selector': ({ spec }) => selectorCell(spec?.jobTemplate?.spec?.selector),
  }),
  'poddisruptionbudgets.policy': columnsOf<k8s.V1PodDisruptionBudget>({
    'Min Available': ({ spec }) => String(spec?.minAvailable ?? 'N/A'),
    'Max Unavailable': ({ spec }) => String(spec?.maxUnavailable ?? 'N/A'),
    'Allowed Disruptions': ({ status }) => status?.disruptionsAllowed ?? 0,
    Age,
  }),
  'horizontalpodautoscalers.autoscaling': columnsOf<k8s.V2HorizontalPodAutoscaler>({
    Reference: ({ spec }) => `${spec?.scaleTargetRef?.kind}/${spec?.scaleTargetRef?.name}`,
    Targets({ spec, status }) {
      const all = (spec?.metrics ?? []).map((metric, index) => targetOf(metric, status?.currentMetrics?.[index]));
      return (all.slice(0, 2).join(', ') || none) + (all.length > 2 ? ` + ${all.length - 2} more...` : '');
    },
    MinPods: ({ spec }) => String(spec?.minReplicas ?? unset),
    MaxPods: ({ spec }) => spec?.maxReplicas,
    Replicas: ({ status }) => status?.currentReplicas ?? 0,
    Age,
  }),
};

function targetOf(metric: Loose<k8s.V2MetricSpec>, status: Loose<k8s.V2MetricStatus> = {}): string {
  const source = (['resource', 'containerResource', 'pods', 'object', 'external'] as const).find((key) => metric[key]);
  const { target = {}, name } = (source ? metric[source] : {}) as Loose<k8s.V2ResourceMetricSource>;
  const { current = {} } = (source && status[source]) ?? {};
  const textOf = ({ averageUtilization, averageValue, value }: typeof current) => {
    if (target.averageUtilization === undefined) return target.averageValue ? averageValue : value;
    return averageUtilization === undefined ? undefined : `${averageUtilization}%`;
  };
  const isAverage = target.averageValue && (source === 'object' || source === 'external');
  return `${name ? `${name}: ` : ''}${textOf(current) ?? '<unknown>'}/${textOf(target) ?? '<auto>'}${isAverage ? ' (avg)' : ''}`;
}
