import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { describeEvent, isAbout, readEvents, versionOf, type Event } from '../../kube/events.ts';
import { pathOf } from '../../kube/object-ref.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { objectName, text } from '../file/fields.ts';
import { parseObjectName, resolveObject, subjectOfRef } from '../object-names.ts';
import { defineVerb } from '../step.ts';
import { eventually } from '../waiting.ts';

export const event = defineVerb({
  summary: 'Waits for an event that was emitted, or repeated, since this test began.',
  schema: z
    .strictObject({
      for: objectName
        .optional()
        .describe('The object that it is about, as `kind/name`. Default: any in the namespace.'),
      reason: text.optional().describe('The whole reason.'),
      type: z.enum(['Normal', 'Warning']).optional().describe('`Normal` or `Warning`.'),
      message: text.optional().describe('A part of the message.'),
    })
    .refine((args) => Object.keys(args).length > 0, 'needs one of: for, reason, type, message.'),
  waits: true,
  async run({ for: subject, ...wanted }, step) {
    const since = Number(await step.eventsVersion);
    const isOwn = await eventually(step, async (signal) => {
      const about = subject ? await resolveObject(step, parseObjectName(subject, step), signal) : step.namespace;
      if (typeof about !== 'string') step.related = [subjectOfRef(about)];
      const events = await readEvents(step.target.api, about, signal);
      const object =
        typeof about === 'string'
          ? undefined
          : await step.target.api.find<KubeObject>(pathOf(about), { signal }).catch(() => undefined);
      const isEarlier = (each: Event) => object !== undefined && !isAbout(each, object);
      const fitting = events.filter(
        ({ reason, type, message = '' }) =>
          (wanted.reason ?? reason) === reason &&
          (wanted.type ?? type) === type &&
          message.includes(wanted.message ?? ''),
      );
      const fresh = fitting.filter((each) => versionOf(each) > since);
      if (fresh.length > 0) return !fresh.every(isEarlier);
      const age = (each: Event) =>
        isEarlier(each) ? ' (of an earlier object of that name)' : versionOf(each) > since ? '' : ' (before this test)';
      const seen = events.slice(-8).map((each) => `+ ${describeEvent(each)}${age(each)}`);
      const headline = `no such event ${subject ? `for ${subject}` : `in namespace ${step.namespace}`} since this test began`;
      throw new NotYet(
        [headline, `- ${JSON.stringify(wanted)}`, ...(seen.length > 0 ? seen : ['+ (no events)'])].join('\n'),
      );
    });
    if (!isOwn) step.warn(`the event is of an earlier ${subject}, and not of the one that is there now.`);
  },
});
