import { only } from '../../base/choice.ts';
import { partsOf, shortSubject, subjectOf } from '../../base/subject.ts';
import { listed } from '../../base/text.ts';
import { quoted } from '../../history/logs/logs.ts';
import { absent, latestBy, namesakes, type Ref } from '../../history/objects.ts';
import { podsOfWorkload } from '../../history/pods.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { linksTo, type Clue, type Implied, type Link, type Problem } from '../problem.ts';
import { portsOf, portUsed, serviceFault, servicesOf, workloadsBehind, type Service } from './service-faults.ts';

const byAddress = perRecording(
  (recording) => new Map(servicesOf(recording).map((each) => [each.last.state.spec?.clusterIP, each])),
);

const isAddress = (host: string): boolean => /^[\d.]+$|:/.test(host);

const unresolved =
  /no such host|ENOTFOUND|EAI_AGAIN|NXDOMAIN|bad address|not known|name resolution|UnknownHost|host not found|(not|n't|to) (be )?(resolve|translate)|unknown (\w+ server )?host|service "[^"]+" not found/i;
const notListening = /refused|(can.?t|cannot|could not|couldn't|unable to|failed to) connect/i;
const resolverDown = /:53\b.*(timeout|refused)|EAI_AGAIN|temporary failure in name resolution/i;
// An answer of any sort shows that the ports are right.
const answered = /x509|certificate|tls:|HTTP\/|status|\b[45]\d\d\b(?<!:\d+)|password|auth|denied|forbidden/i;

/** The Services that a problem's words name, where something about them explains it. */
export function serviceLinks(recording: Recording, problem: Problem): Link[] {
  return (problem.clues ?? []).flatMap((clue) => {
    const hosts = [...(clue.hosts ?? []), ...(resolverDown.test(clue.text) ? ['kube-dns.kube-system.svc'] : [])];
    return hosts.flatMap((host) => linksOfHost(recording, problem, clue, host));
  });
}

function linksOfHost(recording: Recording, problem: Problem, clue: Clue, hostAndPort: string): Link[] {
  const [, host = hostAndPort, port] = /^(.*):(\d+)$/.exec(hostAndPort) ?? [];
  // A name in another cluster domain does not resolve, however its Service stands.
  if (/\.svc\.(?!cluster\.local\b)\w/.test(host) && unresolved.test(clue.text)) return [];
  const candidates = namesFor(host.toLowerCase(), partsOf(problem.object.subject).namespace);
  const wasThere = ({ since, deletedAt = Infinity }: Service) =>
    since <= problem.until && deletedAt >= problem.until - 5000;
  const service = isAddress(host)
    ? byAddress(recording).get(host)
    : candidates
        .flatMap((each): Service | [] => latestBy(namesakes(recording, 'services', ...each), problem.until) ?? [])
        .findLast(wasThere);
  const needer = `${problem.reason === 'failure' ? 'the test' : shortSubject(problem.object.subject)} needs it${clue.text ? `: ${quoted(clue.text)}` : ''}`;
  const evidence = problem.evidence.filter(({ text }) => clue.text && text.includes(clue.text));
  const implied = (fault: Omit<Implied, 'evidence'>): Link[] => [{ type: 'calls', implies: { ...fault, evidence } }];

  if (!service) {
    const [[namespace, name] = []] = candidates;
    // Two labels are as likely to be a domain as a Service with its namespace.
    const isInCluster = !host.includes('.') || /\.svc(\.|$)/.test(host);
    if (!name || !isInCluster || host === 'localhost' || !(unresolved.test(clue.text) || clue.isCertain)) return [];
    const object = absent(subjectOf(namespace, 'Service', name));
    const brief = 'does not exist';
    const message = `${brief}, so ${host} does not resolve, and ${needer}${nearMisses(recording, namespace, name)}`;
    return implied({ object, reason: 'missing-service', message, brief });
  }
  const { ref: object, last } = service;
  const { externalName, clusterIP } = last.state.spec ?? {};
  if (externalName) {
    const message = `is an ExternalName for ${externalName}, which does not resolve, and ${needer}`;
    return unresolved.test(clue.text) ? implied({ object, reason: 'broken-alias', message }) : [];
  }
  const asked = port && port !== '53' ? Number(port) : undefined;
  // A pod's failure shows some time after its call. The API server's is exact, and kube-proxy is behind by a second or so.
  const saidAt = Math.min(problem.until, Math.max(problem.since, ...evidence.map(({ at = 0 }) => at)));
  const span = { since: saidAt, until: problem.until };
  const fault = serviceFault(recording, service, span, asked, clue.isCertain ? 2000 : undefined);
  const behind = workloadsBehind(recording, service, problem);
  const wasAnswered = answered.test(clue.text);
  // A pod may listen on a port that it does not declare, so the client has to say that nobody did.
  const isUnproven =
    fault?.reason === 'wrong-target-port' && /^\d+$/.test(fault.field?.value ?? '') && !notListening.test(clue.text);
  if (!fault || isUnproven || (fault.reason.startsWith('wrong') && wasAnswered)) {
    const closed = !fault && clusterIP !== 'None' && /connection refused|ECONNREFUSED/i.test(clue.text);
    const implies = closed && closedPort(recording, service, asked, behind, needer);
    return [
      ...linksTo('calls', wasAnswered ? [] : behind),
      ...(implies ? [{ type: 'suspects', implies: { ...implies, evidence } } as const] : []),
    ];
  }
  const isOwn = fault.reason === 'no-endpoints' && behind.some(({ uid }) => uid === problem.object.uid);
  if (isOwn && clusterIP !== 'None' && problem.reason !== 'pods-refused') return [];
  const unpublished = ': it is headless and does not publish not-ready addresses (publishNotReadyAddresses)';
  const why = isOwn && clusterIP === 'None' ? unpublished : '';
  const brief = fault.reason === 'no-endpoints' ? 'has no endpoints' : undefined;
  return implied({ ...fault, object, message: `${fault.message}${why}. ${needer}`, brief });
}

/** Where a Service has endpoints, it is the pod that refuses. */
function closedPort(recording: Recording, service: Service, port: number | undefined, behind: Ref[], needer: string) {
  const object = only(behind);
  const used = portUsed(service.last.state, port);
  if (!object || !used) return undefined;
  const declared = podsOfWorkload(recording, object).flatMap(portsOf);
  const target = declared.findLast(({ name }) => name && name === used.targetPort)?.containerPort ?? used.targetPort;
  const brief = `was ready, but refused connections on port ${target ?? used.port}`;
  const message = `${brief}, to which ${shortSubject(service.ref.subject)} sends them. ${needer}`;
  return { object, reason: 'not-listening', message, brief } as const;
}

/** `name`, `name.namespace[.svc…]`, or either with the name of a StatefulSet's pod in front. */
function namesFor(host: string, home?: string): [namespace: string, name: string][] {
  const isQualified = /\.svc(\.|$)/.test(host);
  const labels = host.replace(/\.svc(\..*)?$/, '').split('.');
  const [last = '', before] = labels.toReversed();
  if (isAddress(host) || (!isQualified && labels.length > 3)) return [];
  const atHome: [string, string][] = home && !(isQualified && before) ? [[home, last]] : [];
  return before === undefined ? atHome : [[last, before], ...atHome];
}

function nearMisses(recording: Recording, namespace: string | undefined, name: string): string {
  const near = servicesOf(recording).filter((other) =>
    other.namespace === namespace
      ? other.name !== name && (other.name.includes(name) || name.includes(other.name))
      : other.name === name,
  );
  return near.length > 0 ? ` (there is ${listed([...new Set(near.map(({ ref }) => ref.subject))], 2)})` : '';
}
