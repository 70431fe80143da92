import * as z from 'zod';
import { withDeadline } from '../../base/world.ts';
import { checkImageSources } from '../../docker/node-images.ts';
import { pushImage } from '../../registry/push.ts';
import { needs, oneOf, text, textMeaning } from '../file/fields.ts';
import { besideFile } from '../file/manifest-files.ts';
import { defineVerb } from '../step.ts';

export const push = defineVerb({
  summary: "Pushes an image to the cluster's registry.",
  schema: z
    .strictObject({
      image: text
        .optional()
        .describe('The name in the registry, as `repository:tag`. With `from`, that name is the default.'),
      files: z.record(text, z.string()).optional().describe('Builds the image from these paths and their contents.'),
      from: text.optional().describe('Takes an image of the local Docker.'),
      archive: textMeaning({ is: 'input path' }).optional().describe('Takes an archive, as `docker save` writes it.'),
      mirror: z.boolean().optional().describe('Also makes the nodes find the image under the name in `from`.'),
      tls: z.boolean().optional().describe('Pushes to the TLS registry, and verifies its certificate.'),
      saveArchive: textMeaning({ is: 'output path' }).optional().describe('Also writes the image to this archive.'),
    })
    .check(
      oneOf(['files', 'from', 'archive']),
      needs('files', ['image']),
      needs('archive', ['image']),
      needs('mirror', ['from']),
    ),
  saves: ['ref', 'service', 'digest'],
  run(
    { files, from = '', image = from, archive = '', mirror, tls = false, saveArchive },
    { world, target: { session }, folder, within },
  ) {
    if (!session) throw new Error('only a cluster that "kindguard up" made has a registry');
    const source = files ? { files } : from ? { local: from } : { archive: besideFile(folder, archive) };
    const request = { name: image, tls, source, mirror, saveArchive: saveArchive && besideFile(folder, saveArchive) };
    return withDeadline(world, within, async (bounded) => {
      if (from) await checkImageSources(bounded, [from], 'from');
      return pushImage(bounded, session, request);
    });
  },
});
