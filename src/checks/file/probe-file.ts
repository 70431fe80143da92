import * as z from 'zod';
import { InputError } from '../../base/errors.ts';
import { schemaProblems } from '../../base/schema-problems.ts';
import type { ProbeObject } from '../../webhooks/user-probe.ts';
import { readKubernetesYaml } from './kubernetes-yaml.ts';

const text = (example: string) => z.string(`must be text, such as ${example}`).min(1, 'must not be empty');

const probeObject = z.looseObject(
  {
    apiVersion: text('v1'),
    kind: text('ConfigMap'),
    metadata: z
      .looseObject({
        name: text('probe').optional(),
        namespace: text('default').optional(),
        labels: z.record(z.string(), z.string('must be text: put it in quotes')).optional(),
      })
      .optional(),
  },
  'must be one Kubernetes object, with apiVersion and kind',
);

export function readProbeFile(file: string): ProbeObject {
  const subject = '--probe';
  const [source, second] = readKubernetesYaml(file, subject);
  if (!source) throw new InputError({ subject, file, message: 'the file is empty. Put one Kubernetes object in it.' });
  if (second) {
    throw new InputError({ subject, ...second.locate([]), message: 'a probe is one object. Remove this second one.' });
  }
  const { data, error } = probeObject.safeParse(source.value);
  if (error) throw new InputError(...schemaProblems(error.issues, source));
  return data;
}
