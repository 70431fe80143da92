import type { Finding, Moment } from '../../base/finding.ts';
import { seeManual } from '../../base/manual.ts';
import { counted } from '../../base/text.ts';
import { blindSpot, entriesOf, type Recording } from '../../recording/recording.ts';
import { webhookFailures, type ServerFailures } from '../../recording/sources/webhook-failures.ts';
import { nameIn } from '../../webhooks/configurations.ts';
import { failureKinds, ownOrdinals, type FailureKind } from '../../webhooks/own-calls.ts';
import type { Guard, GuardContext } from '../analyser.ts';

const check = 'webhooks';

/** The failed calls of kindguard's own probes are not the job's doing, nor are those from before it came to a cluster. */
export type Excused = Pick<GuardContext, 'ownFailures' | 'isBorrowed'>;

interface Rise {
  at: number;
  name: string;
  kind: FailureKind;
  count: number;
  lastError?: string;
}

export const webhooksGuard: Guard = { name: check, judge: judgeWebhooks };

export function judgeWebhooks(recording: Recording, excused: Excused): Finding[] {
  const byName = Map.groupBy(risesIn(recording, excused), ({ name }) => name);
  const findings = [...byName].map(([name, rises]) => findingOf(name, rises));
  const all = { check, subject: 'admission calls' };
  const blind = blindSpot(recording, webhookFailures);
  if (blind) return [...findings, { ...all, outcome: 'warn', message: `could not be checked: ${blind}` }];
  return findings.length > 0 ? findings : [{ ...all, outcome: 'pass', message: 'none failed, and none was skipped' }];
}

function* risesIn(recording: Recording, { ownFailures = [], isBorrowed }: Excused): Generator<Rise> {
  const counterOf = (server: number, webhook: string, kind: FailureKind) => `${server} ${webhook} ${kind}`;
  const ownRises = Map.groupBy(ownFailures, ({ server, webhook, kind }) => counterOf(server, webhook, kind));
  const ours = new Map([...ownRises].map(([counter, rises]) => [counter, ownOrdinals(rises)]));
  const previous = new Map<number, ServerFailures['webhooks']>();

  for (const entry of entriesOf(recording, webhookFailures)) {
    if (entry.type !== 'seen') continue;
    const { server, webhooks } = entry.data;
    const before = previous.get(server) ?? (isBorrowed && server < recording.startedAt ? webhooks : {});
    previous.set(server, webhooks);
    for (const [key, { lastError, ...counts }] of Object.entries(webhooks)) {
      for (const kind of failureKinds) {
        const [from, to] = [before[key]?.[kind] ?? 0, counts[kind] ?? 0];
        if (to <= from) continue;
        const probes = ours.get(counterOf(server, key, kind))?.filter((ordinal) => ordinal > from && ordinal <= to);
        const count = to - from - (probes?.length ?? 0);
        if (count > 0) yield { at: entry.at, name: nameIn(key), kind, count, lastError };
      }
    }
  }
}

function findingOf(name: string, rises: Rise[]): Finding {
  const total = (kind: FailureKind) => rises.reduce((sum, rise) => sum + (rise.kind === kind ? rise.count : 0), 0);
  const [skipped, failed, errored] = [total('skipped'), total('failed'), total('errored')];
  const headline = [
    skipped > 0 && `${requests(skipped)} went through unchecked: the call failed, and failurePolicy is Ignore`,
    failed > 0 && `${requests(failed)} failed because it could not be called`,
    errored > 0 &&
      `${conditionErrors(errored)}, and it was not called: under failurePolicy: Ignore such a request goes through unchecked`,
  ];
  const lastError = rises.findLast((rise) => rise.lastError)?.lastError;
  return {
    check,
    subject: name,
    outcome: 'warn',
    message: headline.filter(Boolean).join('; '),
    evidence: lastError ? [{ source: 'log', text: `The API server last logged: ${lastError}` }] : [],
    advice: [
      ...(skipped + failed > 0 ? [`Run "kindguard wait-webhook ${name}" after each install or restart.`] : []),
      ...(errored > 0 ? ['Guard the optional fields in its matchConditions with has().'] : []),
      seeManual('a-webhook-call-failed'),
    ],
    timeline: rises.map(momentOf),
  };
}

function momentOf({ at, kind, count }: Rise): Moment {
  const fate = kind === 'skipped' ? 'went through unchecked' : 'failed';
  return { at, what: kind === 'errored' ? conditionErrors(count) : `${requests(count)} ${fate}`, bad: true };
}

const requests = (count: number): string => counted(count, 'request');

const conditionErrors = (count: number): string => `its matchConditions had ${counted(count, 'error')}`;
