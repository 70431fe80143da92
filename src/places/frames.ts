import { posix } from 'node:path';
import type { Cause } from '../base/cause.ts';
import { only } from '../base/choice.ts';
import { wholeLogs } from '../history/logs/logs.ts';
import type { Recording } from '../recording/recording.ts';
import { best } from './declarations.ts';
import type { Place, Sources } from './sources.ts';
import type { Suspect } from './suspect.ts';

// The user's own line of Go that panicked, or that logged the error.

const deepestStack = 100;

// A function on one line, and its file on the next. The runtime and zap write them alike, but for the arguments.
const frame = /([\w./%~-]+?)\.((?:\(\*?[^()\s]+\)\.)?[^\s/(]+)(?:\(.*\))?\n\s+(\S+\.go):(\d+)/g;
// What klog, zap, logrus and slog put on the line itself.
const caller = /([\w./@-]+\.go):(\d+)/;

export async function ownFrame(
  sources: Sources,
  recording: Recording,
  cause: Cause,
  suspect: Suspect,
): Promise<Place | undefined> {
  const said = cause.evidence.find(
    ({ source, text }) => source === 'log' && cause.message.includes(text.slice(0, 100)),
  );
  const logged = said && loggedAt(recording, suspect, said.text, said.at);
  if (!logged) return undefined;
  const modules = await modulesOf(sources);
  for (const [, inPackage = '', name = '', path = '', line] of logged.matchAll(frame)) {
    const file = fileOfFrame(sources, modules, inPackage, path);
    const above = file && (await sources.read(file)).split('\n', Number(line));
    // The image may have been built from other sources.
    const declared = above && above.findLast((each) => each.startsWith('func '));
    const own = /^func (?:\(.*?\) )?(\w+)/.exec(declared ?? '')?.[1];
    if (file && own && name.split(/\W+/).includes(own)) return { file, line: Number(line) };
  }
  return callerOf(sources, logged.split('\n', 1).join());
}

/** The line that has the error, and the stack that follows it or is a field of it. */
function loggedAt(recording: Recording, { pods }: Suspect, error: string, at = 0): string | undefined {
  const words = error.match(/\w{3,}/g)?.slice(0, 4) ?? [];
  for (const { uid, lines, times } of wholeLogs(recording)) {
    if (!pods.some((pod) => pod.uid === uid)) continue;
    const start = lines.findIndex((line, index) => times[index] === at && words.every((word) => line.includes(word)));
    if (start < 0) continue;
    const rest = lines.slice(start + 1, start + deepestStack);
    const end = rest.findIndex((line) => /^(?:\{|\d{4}|[IWEF]\d{4} |time=|ts=)/.test(line));
    const all = [
      lines[start]?.replaceAll(/\\+n(?:\\+t)?/g, (each) => (each.endsWith('t') ? '\n\t' : '\n')),
      ...rest.slice(0, end < 0 ? undefined : end),
    ];
    return all.join('\n').replaceAll(/.{1000,}/g, (line) => line.slice(0, 1000));
  }
  return undefined;
}

interface Module {
  folder: string;
  name: string;
}

async function modulesOf(sources: Sources): Promise<Module[]> {
  const files = [...sources.files].filter((file) => posix.basename(file) === 'go.mod').slice(0, 50);
  const modules: Module[] = [];
  for (const file of files) {
    const name = /^module\s+"?([^\s"]+)/m.exec(await sources.read(file))?.[1];
    if (name) modules.push({ folder: posix.dirname(file), name });
  }
  return modules;
}

/** A path in the image says where the program was built. A package's name says which folder of a module it is. */
function fileOfFrame({ files }: Sources, modules: Module[], inPackage: string, path: string): string | undefined {
  if (/@v\d|\/vendor\//.test(path)) return undefined;
  const steps = path.split('/');
  const candidates = modules.flatMap(({ folder, name }) => {
    if (inPackage === 'main') return steps.map((_, start) => posix.join(folder, ...steps.slice(start)));
    const imported = inPackage.replaceAll('%2e', '.');
    return `${imported}/`.startsWith(`${name}/`)
      ? posix.join(folder, imported.slice(name.length), posix.basename(path))
      : [];
  });
  return only(best([...new Set(candidates)], (file) => (files.has(file) ? file.length : 0)));
}

/** It has only the end of a path, so the code at that line must hold a text of the logged line. */
async function callerOf(sources: Sources, logged: string): Promise<Place | undefined> {
  const [, path, number] = caller.exec(logged) ?? [];
  if (!path) return undefined;
  const line = Number(number);
  const named = [...sources.files].filter(
    (file) => !file.startsWith('vendor/') && (`/${file}`.endsWith(`/${path}`) || path.endsWith(`/${file}`)),
  );
  const found: Place[] = [];
  for (const file of named.slice(0, 20)) {
    const code = (await sources.read(file))
      .split('\n')
      .slice(line - 1, line + 2)
      .join('\n');
    if ([...code.matchAll(/"([^"%\\\n]{8,})/g)].some(([, text = '']) => logged.includes(text)))
      found.push({ file, line });
  }
  return only(found);
}
