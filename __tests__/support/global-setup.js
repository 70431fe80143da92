import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import useOwnHome from './own-home.js';

/** The workers inherit the variable, and keep the sandboxes of the shared clusters there. */
export default function setUp() {
  useOwnHome();
  process.env.SHARED_CLUSTERS = realpathSync(mkdtempSync(join(tmpdir(), 'kindguard-shared-')));
}
