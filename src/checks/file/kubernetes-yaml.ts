import type { ScalarTag } from 'yaml';
import { mebibyte, readUserFile } from '../../base/user-file.ts';
import { parseYaml, type YamlSource } from '../../base/yaml-source.ts';
import { exactInteger } from '../language/values.ts';

export const sizeLimits = { checksFile: mebibyte, manifest: 8 * mebibyte };

// The library's own YAML 1.1 goes further than Kubernetes does: it would turn 12:30 into 750, and dates into objects.
const kubernetesScalars: ScalarTag[] = [
  {
    tag: 'tag:yaml.org,2002:bool',
    default: true,
    test: /^(?:[yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
    resolve: (text) => /^(?:y|on)/i.test(text),
  },
  {
    tag: 'tag:yaml.org,2002:int',
    default: true,
    test: /^[-+]?(?:0[0-7_]*|[1-9][\d_]*|0x[\da-fA-F]+|0o[0-7]+|0b[01]+)$/,
    resolve: (text) => {
      const size = BigInt(text.replaceAll(/[-+_]/g, '').replace(/^0(?=\d)/, '0o'));
      return exactInteger(text.startsWith('-') ? -size : size);
    },
  },
];

/** Reads values as kubectl does: `0644` is octal, and `yes` is true. Keys are always text. */
export const parseKubernetesYaml = (text: string, subject: string, file?: string): YamlSource[] =>
  parseYaml(text, { subject, file }, { stringKeys: true, customTags: (tags) => [...kubernetesScalars, ...tags] });

export const readKubernetesYaml = (file: string, subject: string, limit = sizeLimits.manifest): YamlSource[] =>
  parseKubernetesYaml(readUserFile(file, subject, limit), subject, file);
