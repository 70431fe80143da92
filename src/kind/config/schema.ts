import * as z from 'zod';

// kind reads its config into typed fields: `01` stays text in a label, and `yes` is true in a switch. So the file is
// parsed with every scalar as text, and typed here. The fields: kind's pkg/apis/config/v1alpha4/types.go.
const text = z.string('expected text.');
const flag = z.stringbool({
  truthy: ['true', 'yes', 'y', 'on'],
  falsy: ['false', 'no', 'n', 'off'],
  error: 'expected true or false.',
});
const portRemedy = 'expected a port from 0 to 65535.';
const port = z
  .string(portRemedy)
  .regex(/^(-1|\d{1,5})$/, portRemedy)
  .transform(Number)
  .pipe(z.number().max(65_535, portRemedy));

const oneOf = <const Values extends string[]>(...values: Values) =>
  z.enum(values, `expected one of: ${values.join(', ')}.`);
const list = <Item extends z.ZodType>(item: Item) => z.array(item, 'expected a list. Start each entry with "- ".');
const notAMap = 'expected keys and values. Check the indentation.';
const map = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value, notAMap);
const textMap = map(text.nullable().transform((value) => value ?? ''));

/** Every key is optional, and one without a value counts as left out. */
const fields = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) => (isMap(value) ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null)) : value),
    z.strictObject(shape, { error: ({ code }) => (code === 'invalid_type' ? notAMap : undefined) }).partial(),
  );

const isMap = (value: unknown): value is object => typeof value === 'object' && value !== null && !Array.isArray(value);

const patch = z.string('expected a patch as text. Start it with "- |".');
const kubeadmPatches = {
  kubeadmConfigPatches: list(patch),
  kubeadmConfigPatchesJSON6902: list(fields({ group: text, version: text, kind: text, patch })),
};

const node = fields({
  role: oneOf('control-plane', 'worker'),
  image: text,
  labels: textMap,
  extraMounts: list(
    fields({
      containerPath: text,
      hostPath: text,
      readOnly: flag,
      selinuxRelabel: flag,
      propagation: oneOf('None', 'HostToContainer', 'Bidirectional'),
    }),
  ),
  extraPortMappings: list(
    fields({
      containerPort: port,
      hostPort: port,
      listenAddress: text,
      protocol: text.regex(/^(tcp|udp|sctp)$/i, 'expected one of: TCP, UDP, SCTP.'),
    }),
  ),
  ...kubeadmPatches,
});

export const configHeader = { kind: 'Cluster', apiVersion: 'kind.x-k8s.io/v1alpha4' } as const;

export const kindConfigSchema = fields({
  kind: oneOf(configHeader.kind),
  apiVersion: oneOf(configHeader.apiVersion),
  name: text,
  networking: fields({
    ipFamily: oneOf('ipv4', 'ipv6', 'dual'),
    apiServerPort: port,
    apiServerAddress: text,
    podSubnet: text,
    serviceSubnet: text,
    disableDefaultCNI: flag,
    kubeProxyMode: oneOf('iptables', 'ipvs', 'nftables', 'none'),
    dnsSearch: list(text),
  }),
  featureGates: map(flag),
  runtimeConfig: textMap,
  ...kubeadmPatches,
  containerdConfigPatches: list(patch),
  containerdConfigPatchesJSON6902: list(patch),
  nodes: list(node.nullable().transform((value) => value ?? {})),
});

export type KindConfig = z.output<typeof kindConfigSchema>;
export type KindNode = z.output<typeof node>;
