import { whyNoSecrets, type Scope, type Source } from '../source.ts';
import { helmRecords, templates } from './helm-releases.ts';
import { logs } from './logs/logs.ts';
import { objects, secrets } from './objects.ts';
import { requests } from './requests.ts';
import { runner } from './runner.ts';
import { webhookFailures } from './webhook-failures.ts';

/** All that is recorded. */
export const sourcesFor = (scope: Pick<Scope, 'session'>): Source<unknown>[] => [
  objects,
  ...(whyNoSecrets(scope) ? [] : [secrets]),
  helmRecords,
  templates,
  logs,
  requests,
  runner,
  webhookFailures,
];
