import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { matchesGlob } from 'node:path';
import { encode } from 'dns-packet';
import { fakeManifest } from './fake-api.ts';
import { failing, printing } from './stubs.ts';

type Labels = Record<string, string>;

export interface FakeContainer {
  Id: string;
  Name: string;
  State: { Running: boolean };
  Config: { Labels: Labels };
  Mounts: { Destination: string }[];
  NetworkSettings: { Ports: object };
}

const valuesOf = (args: string[], flag: string): string[] =>
  args.flatMap((arg) => (arg.startsWith(`${flag}=`) ? arg.slice(flag.length + 1) : []));

const labelsIn = (pairs: string[]): Labels =>
  Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]));

function passesFilters(args: string[], labels: Labels): boolean {
  const wanted = labelsIn(valuesOf(args, '--filter=label'));
  return Object.entries(wanted).every(([name, value]) => labels[name] === value);
}

const engine = {
  ServerVersion: '29.0.0',
  DockerRootDir: '/out/of/sight',
};

const dnsReply = encode({ type: 'response', answers: [{ type: 'A', name: 'kubernetes', data: '10.96.0.1' }] });

// What a healthy node prints for the commands whose output is read. Any other succeeds and prints nothing.
const nodeOutputs: [RegExp, string][] = [
  [
    /cat \/etc\/containerd/,
    'version = 2\n[plugins."io.containerd.grpc.v1.cri".registry]\nconfig_path = "/etc/containerd/certs.d"\n',
  ],
  [/show\(\)/, `sha256:0 ${JSON.stringify(fakeManifest)}\n`],
  [/images list/, 'registry.k8s.io/pause:3.10\n'],
  [/nsenter/, `answer ${dnsReply.toString('base64')}\n`],
  [/PullImage/, 'grpc-status: 0\r\n'],
  [/ df /, 'Avail\n99000000000\n'],
];

const emptyAuditLog = String.raw`while read -r _; do printf 'portion\0\0audit.log 1 0 0\n\0done\0\0\0'; done`;

/** Containers, volumes and tags with Docker's rules for names and labels. It has every image, and refuses other commands. */
export class FakeDocker {
  containers: FakeContainer[] = [];
  readonly volumes = new Map<string, Labels>();
  /** Those that were added. */
  readonly tags = new Set<string>();
  /** Kept because the caller may pass over a failure. */
  readonly refused: string[] = [];

  addContainer(name: string, labels: Labels, mounts: string[] = []): void {
    this.containers.push({
      Id: randomBytes(6).toString('hex'),
      Name: `/${name}`,
      State: { Running: true },
      Config: { Labels: labels },
      Mounts: mounts.map((Destination) => ({ Destination })),
      NetworkSettings: { Ports: {} },
    });
  }

  perform(words: string[]): string {
    const script = this.#perform(words);
    if (script !== undefined) return script;
    const line = ['docker', ...words].join(' ');
    this.refused.push(line);
    return failing(`unknown command: ${line}`);
  }

  #perform([command, ...args]: string[]): string | undefined {
    const named = this.containers.filter(({ Id, Name }) => args.includes(Id) || args.includes(Name.slice(1)));
    switch (command) {
      case 'info':
        return printing(JSON.stringify(engine));
      case 'run': {
        const [name = ''] = valuesOf(args, '--name');
        if (this.containers.some(({ Name }) => Name === `/${name}`)) return failing(`Conflict. ${name} is in use`);
        this.addContainer(name, labelsIn(valuesOf(args, '--label')), valuesOf(args, '--volume'));
        return '';
      }
      case 'ps': {
        const listed = this.containers.filter(({ Config }) => passesFilters(args, Config.Labels));
        return printing(listed.map(({ Id }) => `${Id}\n`).join(''));
      }
      case 'container':
        return args[0] === 'inspect' ? printing(JSON.stringify(named)) : undefined;
      case 'image':
        return this.#image(args);
      case 'tag':
        this.tags.add(args.at(-1) ?? '');
        return '';
      case 'logs':
      case 'pull':
      case 'push':
      case 'version':
        return '';
      case 'rm':
        this.containers = this.containers.filter((container) => !named.includes(container));
        return '';
      case 'exec':
        if (named.length === 0) return failing('Error response from daemon: No such container');
        if (args.some((arg) => arg.includes('audit.log') && arg.includes('skip_bytes'))) return emptyAuditLog;
        return printing(nodeOutputs.find(([pattern]) => pattern.test(args.join(' ')))?.[1] ?? '');
      case 'save':
        // An archive with nothing in it.
        for (const file of valuesOf(args, '--output')) writeFileSync(file, Buffer.alloc(1024));
        return '';
      case 'volume':
        return this.#volume(args);
      default:
        return undefined;
    }
  }

  #image([command, ...args]: string[]): string | undefined {
    if (command === 'rm') for (const each of args) this.tags.delete(each);
    if (command !== 'ls') return command === 'inspect' || command === 'rm' ? '' : undefined;
    const [pattern = '*'] = valuesOf(args, '--filter=reference');
    return printing([...this.tags].map((tag) => (matchesGlob(tag, pattern) ? `${tag}\n` : '')).join(''));
  }

  #volume([command, ...args]: string[]): string | undefined {
    const name = args.at(-1) ?? '';
    const Labels = this.volumes.get(name);
    switch (command) {
      case 'create':
        this.volumes.set(name, Labels ?? labelsIn(valuesOf(args, '--label')));
        return '';
      case 'inspect':
        if (!Labels) return failing(`Error response from daemon: get ${name}: no such volume`);
        return printing(JSON.stringify([{ CreatedAt: new Date(), Labels }]));
      case 'ls':
        return printing(
          [...this.volumes].map(([name, labels]) => (passesFilters(args, labels) ? `${name}\n` : '')).join(''),
        );
      case 'rm':
        for (const each of args) this.volumes.delete(each);
        return '';
      default:
        return undefined;
    }
  }
}
