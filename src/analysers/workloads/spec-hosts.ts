import type { V1Container } from '@kubernetes/client-node';
import { withoutLogins } from '../../history/logs/hosts.ts';
import { containerSpecsOf } from '../../history/pods.ts';
import type { Json } from '../../kube/objects.ts';
import type { Pod } from '../../kube/pods.ts';

const host = String.raw`[a-z][a-z\d-]{0,62}(?:\.[a-z\d-]{1,63}){0,6}`;

// After `://`; with a port, as in `db:5432` or `nc -z db 5432`; or a Service's long name.
const address = new RegExp(
  String.raw`://(${host}(?::\d{1,5})?)|(?<![\w./:-])(${host}[: ]\d{2,5}|${host}\.svc)(?![\w@-])`,
  'g',
);
const wholeHost = new RegExp(`^${host}$`);

/** What looks like an address among its variables and arguments. */
export const hostsOf = (pod: Pod): string[] => [...new Set(containerSpecsOf(pod).flatMap(hostsIn))].slice(0, 20);

function hostsIn({ env = [], command = [], args = [] }: Json<V1Container>): string[] {
  const texts = [...env.map(({ value = '' }) => value), [...command, ...args].join(' ')];
  return [
    ...env.flatMap(({ name, value = '' }) =>
      /HOST|ADDR|SERVER|SERVICE/i.test(name) && wholeHost.test(value) ? value : [],
    ),
    ...texts.flatMap((text) =>
      [...withoutLogins(text.slice(0, 10_000)).matchAll(address)].map(([, a, b = '']) => (a ?? b).replace(' ', ':')),
    ),
  ];
}
