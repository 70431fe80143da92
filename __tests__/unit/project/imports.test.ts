import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { projectRoot } from '../../support/environment.ts';

type Imports = Map<string, string[]>;

/** The first cycle that there is, as the files on it. */
function cycleIn(imports: Imports): string[] | undefined {
  const done = new Set<string>();
  const visit = (file: string, path: string[]): string[] | undefined => {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (done.has(file)) return undefined;
    done.add(file);
    return imports
      .get(file)
      ?.map((next) => visit(next, [...path, file]))
      .find(Boolean);
  };
  return [...imports.keys()].map((file) => visit(file, [])).find(Boolean);
}

// Types and lazy imports count too, which the usual lint rule leaves out.
const importsOf = (file: string): string[] =>
  [...readFileSync(join(projectRoot, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, path]) =>
    join(dirname(file), path!),
  );

test('the source has no import cycle', () => {
  const imports: Imports = new Map(
    globSync('src/**/*.{ts,tsx}', { cwd: projectRoot }).map((file) => [file, importsOf(file)]),
  );
  expect(cycleIn(imports)).toBeUndefined();
  imports.get('src/base/world.ts')?.push('src/main.ts');
  expect(cycleIn(imports)).toEqual(expect.arrayContaining(['src/base/world.ts', 'src/main.ts']));
});
