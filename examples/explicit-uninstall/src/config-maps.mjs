import { apply, list, namespace, remove } from '../../lib/kubernetes.mjs';

const configMapsPath = `/api/v1/namespaces/${namespace}/configmaps`;

export const configMapName = (setupName, packageName) => `${setupName}-${packageName}`;

/** Leaves the setup with one ConfigMap for each of these packages, and no other. */
export async function syncConfigMaps(setupName, packages) {
  for (const [packageName, { config }] of Object.entries(packages)) {
    const metadata = {
      name: configMapName(setupName, packageName),
      labels: { setup: setupName, package: packageName },
    };
    await apply(`${configMapsPath}/${metadata.name}`, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: config });
  }
  for (const { metadata } of await list(`${configMapsPath}?labelSelector=setup=${setupName}`)) {
    if (!packages[metadata.labels.package]) await remove(`${configMapsPath}/${metadata.name}`);
  }
}
