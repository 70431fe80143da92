import type { Fields } from '../language/values.ts';
import type { Verb } from '../step.ts';
import { apply } from './apply.ts';
import { baseline } from './baseline.ts';
import { remove } from './delete.ts';
import { denied } from './denied.ts';
import { event } from './event.ts';
import { file } from './file.ts';
import { helm } from './helm.ts';
import { http } from './http.ts';
import { leftovers } from './leftovers.ts';
import { log } from './log.ts';
import { metric } from './metric.ts';
import { object } from './object.ts';
import { patch } from './patch.ts';
import { push } from './push.ts';
import { ready } from './ready.ts';
import { registryCa } from './registry-ca.ts';
import { rollout } from './rollout.ts';
import { run } from './run.ts';
import { webhook } from './webhook.ts';

const table = {
  ...{ apply, patch, delete: remove, helm, push, run },
  ...{ object, rollout, ready, event, log, file, http, metric, webhook, denied },
  ...{ registryCa, baseline, leftovers },
};

export type VerbName = keyof typeof table;

/** Every kind of step. The file's definition, its JSON Schema and the manual's tables come from this. */
export const verbs: Record<VerbName, Verb> = table;

export const verbsIn = (step: Fields): VerbName[] =>
  Object.keys(step).filter((key): key is VerbName => Object.hasOwn(verbs, key));
