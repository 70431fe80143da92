import { gunzipSync } from 'node:zlib';
import type { V1Secret } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { mebibyte } from '../../base/user-file.ts';
import type { KubeObject, Raw } from '../../kube/objects.ts';
import { secretsPath } from '../../kube/secrets.ts';
import { sourceOfKind } from '../entry.ts';
import { whyNoSecrets, type Source } from '../source.ts';
import { watchedSource } from '../watched-source.ts';

/** The Secrets in which Helm keeps each revision of a release, without their data. Their labels say how it stands. */
export const helmRecords = watchedSource({
  name: sourceOfKind('helm-records'),
  path: secretsPath,
  labelSelector: 'owner=helm',
  isMetadataOnly: true,
  onlyFor: 'causes',
  backsOff: true,
  complete: ({ metadata }: KubeObject): KubeObject => ({ apiVersion: 'v1', kind: 'Secret', metadata }),
});

/** Where one revision's objects came from. Its key is the record's uid. Nothing else of the record is kept: it holds the values. */
export interface Templates {
  /** `file` starts with the chart's name, as in `web/templates/service.yaml`. `hook` is such as `post-install`. */
  objects: { kind: string; name: string; file: string; hook?: string }[];
}

/** `ct install` and `--atomic` delete the record with the release, so it is read as soon as it is there. */
export const templates: Source<Templates> = {
  name: 'helm-templates',
  onlyFor: 'causes',
  after: helmRecords,
  open(api, notes, scope) {
    const inTurn = pLimit(1);
    const asked = new Set<string>();
    async function read(key: string, { metadata: { namespace, name } }: KubeObject): Promise<void> {
      const path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
      const secret = await api.get<Raw<V1Secret>>(path, { signal: AbortSignal.timeout(5000) });
      notes.added(key, { objects: templatesIn(secret.data?.release ?? '') });
    }
    scope.listen(helmRecords, (entry) => {
      if (entry.type !== 'seen' || whyNoSecrets(scope) || asked.has(entry.key)) return;
      asked.add(entry.key);
      // Without it a cause only lacks its file.
      if (entry.data.metadata.labels?.status !== 'superseded')
        inTurn(read, entry.key, entry.data).catch(() => undefined);
    });
    return { follow: () => Promise.try(() => notes.readable()), catchUp: () => inTurn(() => undefined) };
  },
};

/** Helm compresses its record and encodes it, and the Secret encodes that again. */
export function templatesIn(encoded: string): Templates['objects'] {
  const packed = Buffer.from(Buffer.from(encoded, 'base64').toString(), 'base64');
  const { manifest = '', hooks } = JSON.parse(gunzipSync(packed, { maxOutputLength: 32 * mebibyte }).toString()) as {
    manifest?: string;
    hooks?: { kind: string; name: string; path: string; events?: string[] }[] | null;
  };
  // Parsing megabytes of rendered CRDs would hold up the recorder, and three lines of each document are enough.
  const objects = manifest.split(/^---$/m).flatMap((document) => {
    const file = /^# Source: (.+)$/m.exec(document)?.[1];
    const kind = /^kind: *["']?(\w+)/m.exec(document)?.[1];
    const [, indent, metadata = ''] = /^metadata:.*\n(?=(?:\s*\n)*( +))((?:[ #].*\n|\n)*)/m.exec(`${document}\n`) ?? [];
    const name = new RegExp(`^${indent}name: *["']?([\\w.:-]+)`, 'm').exec(metadata)?.[1];
    return file && kind && name ? { kind, name, file } : [];
  });
  const ofHooks = hooks?.map(({ kind, name, path, events }) => ({ kind, name, file: path, hook: events?.join(',') }));
  return [...objects, ...(ofHooks ?? [])];
}
