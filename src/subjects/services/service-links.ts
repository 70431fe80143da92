import { listed } from '../../base/text.ts';
import { livesOf, type Life } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { beginningOf, deletionOf } from '../facts.ts';
import { quoted } from '../logs/log-index.ts';
import { partsOf, shortSubject, subjectOf, type Clue, type Implied, type Trouble } from '../trouble.ts';
import { serviceFault, workloadsBehind } from './service-faults.ts';
import { services, type ServiceState } from './service-source.ts';

const bySubject = perRecording((recording) =>
  Map.groupBy(livesOf(recording, services), ({ first }) => first.state.subject),
);
const byAddress = perRecording(
  (recording) => new Map(livesOf(recording, services).map((life) => [life.last.state.address, life])),
);

const isAddress = (host: string): boolean => /^[\d.]+$|:/.test(host);

const unresolved =
  /no such host|ENOTFOUND|EAI_AGAIN|NXDOMAIN|bad address|not known|name resolution|UnknownHost|host not found|(not|n't|to) (be )?(resolve|translate)|unknown (\w+ server )?host|service "[^"]+" not found/i;
const notListening = /refused|(can.?t|cannot|could not|couldn't|unable to|failed to) connect/i;
const resolverDown = /:53\b.*(timeout|refused)|EAI_AGAIN|temporary failure in name resolution/i;

/** The Services that a trouble's words name, where something about them explains it. */
export function serviceLinks(recording: Recording, trouble: Trouble): (string | Implied)[] {
  return (trouble.clues ?? []).flatMap((clue) => {
    const hosts = [...(clue.hosts ?? []), ...(resolverDown.test(clue.text) ? ['kube-dns.kube-system.svc'] : [])];
    return hosts.flatMap((host) => linkTo(recording, trouble, clue, host));
  });
}

function linkTo(recording: Recording, trouble: Trouble, clue: Clue, hostAndPort: string): (string | Implied)[] {
  const [, host = hostAndPort, port] = /^(.*):(\d+)$/.exec(hostAndPort) ?? [];
  // A name in another cluster domain does not resolve, however its Service stands.
  if (/\.svc\.(?!cluster\.local\b)\w/.test(host) && unresolved.test(clue.text)) return [];
  const candidates = subjectsFor(host.toLowerCase(), partsOf(trouble.subject).namespace);
  const wasThere = (life: Life<ServiceState>) =>
    beginningOf(life) <= trouble.until && (deletionOf(life) ?? Infinity) >= trouble.until - 5000;
  const service = isAddress(host)
    ? byAddress(recording).get(host)
    : candidates.flatMap((each) => bySubject(recording).get(each) ?? []).findLast(wasThere);
  const needer = `${shortSubject(trouble.subject)} needs it${clue.text ? `: ${quoted(clue.text)}` : ''}`;
  const evidence = trouble.evidence.filter(({ text }) => clue.text && text.includes(clue.text));

  if (!service) {
    const [subject] = candidates;
    // Two labels are as likely to be a domain as a Service with its namespace.
    const isInCluster = !host.includes('.') || /\.svc(\.|$)/.test(host);
    if (!subject || !isInCluster || host === 'localhost' || !(unresolved.test(clue.text) || clue.isCertain)) return [];
    return [
      {
        subject,
        reason: 'missing-service',
        isLack: true,
        message: `does not exist, so ${host} does not resolve, and ${needer}${namesakes(recording, subject)}`,
        brief: 'does not exist',
        evidence,
      },
    ];
  }
  const { subject, aliasOf } = service.last.state;
  // A name of one that came later did not resolve at first.
  const late =
    beginningOf(service) > trouble.since
      ? [
          {
            subject,
            reason: 'missing-service',
            isLack: true,
            message: 'did not exist yet',
            evidence,
            since: trouble.since,
            until: beginningOf(service),
          },
        ]
      : [];
  if (aliasOf)
    return unresolved.test(clue.text)
      ? [
          {
            subject,
            reason: 'broken-alias',
            message: `is an ExternalName for ${aliasOf}, which does not resolve, and ${needer}`,
            evidence,
          },
        ]
      : [];
  const fault = serviceFault(
    recording,
    service,
    port === undefined || port === '53' ? undefined : Number(port),
    trouble,
  );
  const behind = workloadsBehind(recording, service, trouble).filter((each) => each !== trouble.subject);
  // An answer of any sort shows that the ports are right.
  const wasAnswered = /x509|certificate|tls:|HTTP\/|status|\b[45]\d\d\b(?<!:\d+)|password|auth|denied|forbidden/i.test(
    clue.text,
  );
  // A pod may listen on a port that it does not declare, so the client has to say that nobody did.
  const isUnproven =
    fault?.reason === 'wrong-target-port' && /^\d+$/.test(fault.field?.value ?? '') && !notListening.test(clue.text);
  if (!fault || isUnproven || (fault.reason.startsWith('wrong') && wasAnswered))
    return [...late, ...(wasAnswered ? [] : behind)];
  const isOwn = fault.needs?.includes(trouble.subject);
  if (isOwn && !service.last.state.isHeadless && trouble.reason !== 'pods-refused') return [];
  const message =
    isOwn && service.last.state.isHeadless
      ? `${fault.message}: it is headless and does not publish not-ready addresses (publishNotReadyAddresses)`
      : fault.message;
  return [
    ...late,
    {
      ...fault,
      subject,
      message: `${message}. ${needer}`,
      brief: fault.reason === 'no-endpoints' ? 'has no endpoints' : undefined,
      evidence,
    },
  ];
}

/** `name`, `name.namespace[.svc…]`, or either with the name of a StatefulSet's pod in front. */
function subjectsFor(host: string, home?: string): string[] {
  const [isQualified, labels] = [/\.svc(\.|$)/.test(host), host.replace(/\.svc(\..*)?$/, '').split('.')];
  const [last = '', before] = labels.toReversed();
  if (isAddress(host) || (!isQualified && labels.length > 3)) return [];
  if (before === undefined) return home ? [subjectOf(home, 'Service', last)] : [];
  return [subjectOf(last, 'Service', before), ...(isQualified || !home ? [] : [subjectOf(home, 'Service', last)])];
}

function namesakes(recording: Recording, missing: string): string {
  const { namespace, name } = partsOf(missing);
  const near = [...bySubject(recording).keys()].filter((subject) => {
    const other = partsOf(subject);
    return other.namespace === namespace
      ? other.name !== name && (other.name.includes(name) || name.includes(other.name))
      : other.name === name;
  });
  return near.length > 0 ? ` (there is ${listed(near, 2)})` : '';
}
