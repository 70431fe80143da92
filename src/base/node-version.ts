import manifest from '../../package.json' with { type: 'json' };

/** Call it before the rest is imported, which on an older Node fails in many ways that do not say so. */
export function requireNode(): void {
  const needed = parseInt(manifest.engines.node.replace('>=', ''));
  if (parseInt(process.versions.node) >= needed) return;
  const found = `${process.execPath} is ${process.version}`;
  process.stderr.write(`kindguard needs Node ${needed} or later, and ${found}. Put a newer node first on PATH.\n`);
  process.exit(1);
}
