import type { V1CustomResourceColumnDefinition } from '@kubernetes/client-node';
import { qualifiedPlural } from '../../kube/discovery.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { ApiRequest } from '../answer.ts';
import { textOf, valuesAt } from '../json-path.ts';
import type { Kind } from '../snapshot.ts';
import { clusterColumns } from './cluster.ts';
import { Age, age, type Cell, type Columns } from './columns.ts';
import { networkColumns } from './network.ts';
import { storageColumns } from './storage.ts';
import { workloadColumns } from './workloads.ts';

// The headings and cells are those of the API server's printers:
// https://github.com/kubernetes/kubernetes/blob/master/pkg/printers/internalversion/printers.go
const builtIn = new Map(
  Object.entries({ ...workloadColumns, ...networkColumns, ...storageColumns, ...clusterColumns }),
);

interface Column {
  name: string;
  type: string;
  format?: string;
  /** Above 0, only `-o wide` shows it. */
  priority?: number;
  cell: (object: KubeObject, now: number) => Cell;
}

export const metadataOnly = ({ metadata }: KubeObject) => ({
  apiVersion: 'meta.k8s.io/v1',
  kind: 'PartialObjectMetadata',
  metadata,
});

/** What `kubectl get` prints. */
export function tableOf(kind: Kind, objects: KubeObject[], now: number, { accept, query }: ApiRequest) {
  const custom = kind.definition?.additionalPrinterColumns;
  const columns = custom?.length
    ? [...builtInColumns({}), ...custom.map(customColumn)]
    : builtInColumns((kind.lacksColumns ? undefined : builtIn.get(qualifiedPlural(kind))) ?? { Age });
  const included = query.get('includeObject');
  return {
    apiVersion: `meta.k8s.io/${/;v=(v1\w*)/.exec(accept)?.[1] ?? 'v1'}`,
    kind: 'Table',
    columnDefinitions: columns.map(({ name, type, format = '', priority = 0 }) => ({
      name,
      type,
      format,
      priority,
      description: '',
    })),
    rows: objects.map((object) => ({
      // The bookmark of a watch is an object with no name and no fields.
      cells: object.metadata.name ? columns.map(({ cell }) => cell(object, now)) : [],
      object: included === 'None' ? undefined : included === 'Object' ? object : metadataOnly(object),
    })),
  };
}

function builtInColumns(columns: Columns): Column[] {
  const all = '+Name' in columns ? columns : { Name: ({ metadata }: KubeObject) => metadata.name, ...columns };
  return Object.entries(all).map(([heading, cell]) => {
    const name = heading.replace(/^\+/, '');
    return {
      ...{ name, type: 'string', format: name === 'Name' ? 'name' : '', priority: Number(name !== heading) },
      cell: (object, now) => cell(object as never, now) ?? '',
    };
  });
}

/** Of several values the first is shown, and one of another type is not. */
const customColumn = ({ jsonPath, ...column }: V1CustomResourceColumnDefinition): Column => ({
  ...column,
  cell(object, now) {
    const [value] = valuesAt(object, jsonPath);
    if (value === undefined) return null;
    if (column.type === 'string') return textOf(value);
    if (column.type === 'date') return typeof value === 'string' ? age(value, now) : null;
    if (column.type === 'boolean') return typeof value === 'boolean' ? value : null;
    return typeof value !== 'number' ? null : column.type === 'integer' ? Math.trunc(value) : value;
  },
});
