// What finding the public words costs the real recorder, on Linux, in a generated repository. The arguments are its
// sizes in MB. One word in ten is an id that stands only once, so 200 MB nearly fill the index.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { commitAll } from '../../__tests__/support/censoring.ts';
import { succeeded } from '../../__tests__/support/cluster-handle.ts';
import { createSandbox } from '../../__tests__/support/sandbox.ts';
import { startSecretsApi } from '../../__tests__/support/secrets-api.ts';
import { journalPath } from '../../src/recording/journal.ts';
import { requireSession } from '../../src/session/session.ts';
import { recorderUsage } from './recorder-usage.ts';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [0, 20, 200];
const idOf = (text: string) => hash('md5', text).slice(0, 16);
const lineOf = (id: string) => `\tif err := r.client.Get(ctx, "${id}", &order); err != nil { return err }\n`;

const rows = [];
for (const megabytes of sizes) rows.push({ megabytes, ...(await measure(megabytes)) });
console.table(rows);

async function measure(megabytes: number) {
  const [sandbox, api] = [createSandbox(), await startSecretsApi()];
  try {
    const lines = Math.ceil(100_000 / lineOf(idOf('')).length);
    for (let file = 0; file < megabytes * 10; file++)
      sandbox.write(
        `pkg/${file}.go`,
        Array.from({ length: lines }, (_, line) => lineOf(idOf(`${file} ${line}`))).join(''),
      );
    const [committed, outside] = [idOf('committed'), idOf('outside')];
    // It is read last.
    sandbox.write('zz.txt', `${committed}\n`);
    commitAll(sandbox.folder);
    sandbox.env.KUBECONFIG = sandbox.write('kubeconfig', api.kubeconfig);

    const began = performance.now();
    const since = () => ((performance.now() - began) / 1000).toFixed(1);
    succeeded(await sandbox.kindguard(['record', '--context=fake', '--logs']));
    const started = since();
    api.addPod('web', 'no such image', [{ name: 'BUILD', value: `${committed} ${outside}` }]);
    await sandbox.kindguard(['guard', 'workloads']);
    const session = requireSession(sandbox.env);
    if (!readFileSync(journalPath(session.folder), 'utf8').includes(`${committed} [hidden`))
      throw new Error('the word of the commit is hidden, or the other is not');
    return {
      'record, s': started,
      'first answer, s': since(),
      'peak, MB': recorderUsage(session).megabytes.toFixed(0),
    };
  } finally {
    await sandbox.kindguard(['down']);
    api.stop();
    sandbox.remove();
  }
}
