import { livesOf } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { definitions } from '../custom-resources/definition-source.ts';
import { subjectOf } from '../trouble.ts';
import { requests } from './audit-source.ts';
import type { RequestTarget } from './request-digest.ts';

export const requestDigests = perRecording((recording) => livesOf(recording, requests).map(({ last }) => last.state));

/** The audit log has only plurals. Those of the built-in kinds are regular. */
export function targetSubject(recording: Recording, { group, resource, namespace, name }: RequestTarget): string {
  const definition = livesOf(recording, definitions).find(
    ({ last }) => last.state.group === group && last.state.resource === resource,
  );
  const kind = definition?.last.state.kind ?? resource.replace(/ies$/, 'y').replace(/(?<=ss)es$|(?<!endpoint)s$/, '');
  return subjectOf(resource === 'namespaces' ? undefined : namespace, kind, name ?? '*');
}
