// The webhook's rules. They keep a package that can be uninstalled from being dropped without it.

export function review({ object, oldObject }) {
  const problems = [...appliedWithoutEnabling(object), ...(oldObject ? droppedTooEarly(oldObject, object) : [])];
  return problems.length === 0 ? { allowed: true } : { allowed: false, status: { message: problems.join('; ') } };
}

function* appliedWithoutEnabling(setup) {
  for (const [name, { uninstall }] of Object.entries(setup.spec.packages)) {
    if (uninstall.apply && !uninstall.enabled) yield `${name}: uninstall.apply needs uninstall.enabled`;
  }
}

function* droppedTooEarly(before, after) {
  for (const [name, old] of Object.entries(before.spec.packages)) {
    if (!old.uninstall.enabled || isUninstalled(before, name)) continue;
    const next = after.spec.packages[name];
    if (!next) yield `${name}: uninstall it before removing it`;
    if (next && isOlder(next.version, old.version)) yield `${name}: uninstall it before downgrading it`;
  }
}

function isUninstalled({ metadata, spec, status }, name) {
  const statusIsCurrent = status?.observedGeneration === metadata.generation;
  return spec.packages[name].uninstall.apply && statusIsCurrent && !status.installed.includes(name);
}

const isOlder = (version, other) => version.localeCompare(other, 'en', { numeric: true }) < 0;
