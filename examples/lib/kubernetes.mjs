// Just enough of a Kubernetes client for the examples. It runs in a pod, as the pod's service account.
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';

const account = (file) => readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${file}`, 'utf8');

export const namespace = account('namespace');

export const get = (path) => call('GET', path);
export const list = async (path) => (await get(path)).items;
export const create = (path, object) => call('POST', path, object);
export const remove = (path) => call('DELETE', path);

/** A list of operations is sent as a JSON patch, and an object as a merge patch. */
export const patch = (path, change) =>
  call('PATCH', path, change, Array.isArray(change) ? 'application/json-patch+json' : 'application/merge-patch+json');

export const apply = (path, object) =>
  call('PATCH', `${path}?fieldManager=example&force=true`, object, 'application/apply-patch+yaml');

/** Calls back once the watch is open, then on each change, until the server ends it. */
export async function watch(path, onChange) {
  const response = await send('GET', `${path}?watch=true`);
  onChange();
  await new Promise((resolve, reject) => {
    createInterface(response).on('line', onChange).on('close', resolve).on('error', reject);
  });
}

async function call(...args) {
  return json(await send(...args));
}

async function send(method, path, body, contentType = 'application/json') {
  const options = {
    host: process.env.KUBERNETES_SERVICE_HOST,
    port: process.env.KUBERNETES_SERVICE_PORT,
    ca: account('ca.crt'),
    headers: { authorization: `Bearer ${account('token')}`, 'content-type': contentType },
    method,
    path,
  };
  const response = await new Promise((resolve, reject) => {
    request(options, resolve).on('error', reject).end(JSON.stringify(body));
  });
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${await text(response)}`);
  return response;
}
