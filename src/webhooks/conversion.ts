import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import type { World } from '../base/world.ts';
import { ApiError, type Api } from '../kube/api.ts';
import type { Raw } from '../kube/objects.ts';
import type { Target } from '../kube/target.ts';
import type { Webhook } from './configurations.ts';
import { asOwnCalls } from './own-calls.ts';
import { callsInARow, describeProbe, isServerTrouble, sendProbe, type Probe, type Reply } from './probe.ts';
import { failedCall, Unproven } from './unproven.ts';

/**
 * The conversion webhook of the CRD of that name, with the requests that need it as its rules: even as a dry run, a
 * write in any version but the stored one is converted. Undefined if there is no such CRD, and null if it has none.
 */
export async function readConversion(api: Api, name: string, signal: AbortSignal): Promise<Webhook | null | undefined> {
  if (!/^[a-z0-9-]+(?:\.[a-z0-9-]+){2,}$/.test(name)) return undefined;
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`;
  const definition = await api.find<Raw<V1CustomResourceDefinition>>(path, { signal });
  if (!definition) return undefined;
  const { conversion, group, names, versions } = definition.spec;
  const clientConfig = conversion?.strategy === 'Webhook' && conversion.webhook?.clientConfig;
  if (!clientConfig) return null;
  const apiVersions = versions.filter(({ served, storage }) => served && !storage).map((version) => version.name);
  return {
    ...{ type: 'conversion', name, configuration: name, clientConfig },
    ...{ admissionReviewVersions: [], sideEffects: 'None', matchPolicy: 'Exact' },
    rules: [{ operations: ['CREATE', 'UPDATE'], apiGroups: [group], apiVersions, resources: [names.plural] }],
  };
}

export function whyNotConverted({ name, rules }: Webhook): string {
  const versions = rules?.[0]?.apiVersions ?? [];
  if (versions.length === 0) return `${name} serves no version but the stored one, so no request is converted`;
  return `only a request for ${name} in ${versions.join(' or ')} is converted`;
}

/** The replies to the probe, sent several times in a row. On its way it passes admission webhooks, too. */
export async function makeConversions(world: World, target: Target, probe: Probe): Promise<Reply[]> {
  const replies: Reply[] = [];
  let sent = 0;
  const send = async () => {
    while (sent < callsInARow && !replies.some((reply) => 'refused' in reply)) {
      sent++;
      replies.push(await sendProbe(target.api, probe, world.signal));
    }
  };
  await asOwnCalls(world, target, () => sent, send);
  return replies;
}

/** As `judgeCalls`. It needs no counters, since no policy lets a request go on without its conversion. */
export function judgeConversions(probe: Probe, replies: Reply[]): string | undefined {
  const reply = replies.find((each) => 'refused' in each);
  if (!reply) return undefined;
  const request = `a dry-run ${describeProbe(probe)}`;
  const failure = conversionFailure(reply.refused);
  if (failure) throw failure;
  // A CRD that has just been made or changed is served a moment later.
  if (isServerTrouble(reply) || (reply.refused.code === 404 && !reply.refused.isAbsent)) {
    throw new Unproven('call', `${request} failed: ${reply.refused.message}`);
  }
  return `${request} is refused before it: ${reply.refused.message}`;
}

/** Any request for a custom resource can end in this, a list too. */
export function conversionFailure(error: unknown): Unproven | undefined {
  const reason = error instanceof ApiError ? /conversion webhook for [^]*/.exec(error.message)?.[0] : undefined;
  return reason === undefined ? undefined : failedCall(reason);
}
