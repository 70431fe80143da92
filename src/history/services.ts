/** The name by which a clue refers to a Service. */
export const hostOf = ({ namespace, name, port }: { namespace?: string; name?: string; port?: number }): string =>
  `${name}.${namespace}.svc${port ? `:${port}` : ''}`;
