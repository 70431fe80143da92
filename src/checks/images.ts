import { listed } from '../base/text.ts';
import type { Manifest } from './file/manifest-files.ts';
import { isMap } from './language/values.ts';
import { Failure } from './step.ts';

/** Without its tag and digest. A colon before the last slash is a port's. */
const nameOf = (image: string): string => image.replace(/(?::[^:/@]*)?(?:@.*)?$/, '');

/**
 * Replaces every `image` of the objects that has one of the names. kustomize's own `images` passes over a name that it
 * does not find, and the suite would then test some other image.
 */
export function withImages(objects: Manifest[], images: Record<string, string>): Manifest[] {
  const wanted = new Map(Object.entries(images));
  const [seen, used] = [new Set<string>(), new Set<string>()];
  const replace = (image: string): string => {
    const name = nameOf(image);
    const key = wanted.has(image) ? image : name;
    const next = wanted.get(key);
    seen.add(name);
    if (next === undefined) return image;
    used.add(key);
    return nameOf(next) === next ? next + image.slice(name.length) : next;
  };
  const walk = (value: unknown, key?: string): unknown => {
    if (typeof value === 'string') return key === 'image' ? replace(value) : value;
    if (Array.isArray(value)) return value.map((item) => walk(item));
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, walk(item, name)]));
  };
  const changed = objects.map((object) => walk(object) as Manifest);
  const missing = [...wanted.keys()].filter((name) => !used.has(name));
  if (missing.length === 0) return changed;
  const there = seen.size > 0 ? `It has: ${listed([...seen], 10)}.` : 'It has none.';
  throw new Failure(`the kustomization has no image named "${missing.join('" or "')}". ${there}`);
}
