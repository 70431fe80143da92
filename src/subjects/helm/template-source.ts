import { gunzipSync } from 'node:zlib';
import type { V1Secret } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { mebibyte } from '../../base/user-file.ts';
import type { Raw } from '../../kube/objects.ts';
import type { Source } from '../../recording/source.ts';
import { partsOf } from '../trouble.ts';
import { revisions, type Revision } from './release-source.ts';

/** Where one revision's objects came from. Nothing else of Helm's record is kept: it holds the values. */
export interface Templates {
  /** The release's. */
  subject: string;
  /** `file` starts with the chart's name, as in `web/templates/service.yaml`. */
  objects: { kind: string; name: string; file: string }[];
}

/** `ct install` and `--atomic` delete the record with the release, so it is read as soon as it is there. */
export const templates: Source<Templates> = {
  name: 'helm-templates',
  title: "the templates of Helm's releases",
  onlyExplains: true,
  needs: [revisions],
  open(api, notes, scope) {
    const { session } = scope;
    const inTurn = pLimit(1);
    const asked = new Set<string>();
    async function read(key: string, { subject, revision }: Revision): Promise<void> {
      const { namespace, name } = partsOf(subject);
      const path = `/api/v1/namespaces/${namespace}/secrets/sh.helm.release.v1.${name}.v${revision}`;
      const secret = await api.get<Raw<V1Secret>>(path, { signal: AbortSignal.timeout(5000) });
      notes.seen(key, { subject, objects: templatesIn(secret.data?.release ?? '') });
    }
    scope.listen(revisions, (entry) => {
      if (
        entry.type !== 'seen' ||
        !session ||
        session.withoutLogs ||
        asked.has(entry.key) ||
        entry.data.status === 'superseded'
      )
        return;
      asked.add(entry.key);
      // Without it a cause only lacks its file.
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
    hooks?: { kind: string; name: string; path: string }[] | null;
  };
  // Parsing megabytes of rendered CRDs would hold up the recorder, and three lines of each document are enough.
  const objects = manifest.split(/^---$/m).flatMap((document) => {
    const file = /^# Source: (.+)$/m.exec(document)?.[1];
    const kind = /^kind: *["']?(\w+)/m.exec(document)?.[1];
    const [, indent, metadata = ''] = /^metadata:.*\n(?=(?:\s*\n)*( +))((?:[ #].*\n|\n)*)/m.exec(`${document}\n`) ?? [];
    const name = new RegExp(`^${indent}name: *["']?([\\w.:-]+)`, 'm').exec(metadata)?.[1];
    return file && kind && name ? { kind, name, file } : [];
  });
  return [...objects, ...(hooks ?? []).map(({ kind, name, path }) => ({ kind, name, file: path }))];
}
