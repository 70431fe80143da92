// Runs on every node. It unpacks the image of each Bundle that selects this node, and says so in a node label.
import { exitOnSigterm, reconcileOnChange } from '../../lib/controller.mjs';
import { create, get, list, namespace, patch } from '../../lib/kubernetes.mjs';
import { adopt, readRecord, removeAllExcept, unpack } from './folders.mjs';
import { findImage } from './registry.mjs';

const nodeName = process.env.NODE_NAME;
const nodePath = `/api/v1/nodes/${nodeName}`;
const bundlesPath = `/apis/example.com/v1/namespaces/${namespace}/bundles`;
const labelPrefix = 'bundles.example.com/';

exitOnSigterm();
await reconcileOnChange([bundlesPath], reconcile);

async function reconcile() {
  const { labels } = (await get(nodePath)).metadata;
  const selectsThisNode = ({ spec }) =>
    Object.entries(spec.nodeSelector).every(([key, value]) => labels[key] === value);
  const bundles = (await list(bundlesPath)).filter(selectsThisNode);
  await removeAllExcept(bundles.map(({ metadata }) => metadata.name));

  const ourLabels = Object.keys(labels).filter((key) => key.startsWith(labelPrefix));
  const newLabels = Object.fromEntries(ourLabels.map((key) => [key, null]));
  const failures = [];
  for (const bundle of bundles) {
    const label = labelPrefix + bundle.metadata.name;
    try {
      await sync(bundle);
      newLabels[label] = 'synced';
    } catch (error) {
      newLabels[label] = 'pending';
      failures.push(`${bundle.metadata.name}: ${error.message}`);
    }
  }
  await patch(nodePath, { metadata: { labels: newLabels } });
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

async function sync(bundle) {
  const { name } = bundle.metadata;
  const image = await findImage(bundle.spec);
  const record = await readRecord(name);
  if (record?.digest === image.digest) return;

  // An archive does not keep the manifest's digest, so a seeded folder is recognised by its layers.
  const sameLayers = record?.layers.join() === image.layers.join();
  if (sameLayers) {
    await adopt(name, image);
    await report(bundle, 'Adopted', `${nodeName} already had ${image.digest}`);
  } else {
    await unpack(name, image);
    await report(bundle, record ? 'Replaced' : 'Unpacked', `${nodeName} now has ${image.digest}`);
  }
}

async function report({ apiVersion, kind, metadata: { name, uid } }, reason, message) {
  console.log(`${name}: ${reason}: ${message}`);
  await create(`/api/v1/namespaces/${namespace}/events`, {
    metadata: { generateName: `${name}-` },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    source: { component: 'node-agent', host: nodeName },
    lastTimestamp: new Date().toISOString(),
    type: 'Normal',
    reason,
    message,
  });
}
