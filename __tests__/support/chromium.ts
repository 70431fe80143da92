import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

const onPath = (name: string): string[] =>
  (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name));

/** `CHROMIUM` names it where it is not on PATH. scripts/set-up.sh looks in the same places. */
export const chromiumPath =
  process.env.CHROMIUM ||
  ['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath).find((path) => existsSync(path));

export function launchChromium(): Promise<Browser> {
  if (!chromiumPath) throw new Error('Chromium was not found. Put it on PATH, or name it in CHROMIUM.');
  // Nothing here needs a name looked up, and the browser would ask for its maker's.
  const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath: chromiumPath, args });
}
