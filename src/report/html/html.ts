import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Trace } from '../../base/trace.ts';
import { embeddedJson, packed } from './embedded-json.ts';

// The page's script and style are bundled from browser/, and sit beside this code once that is bundled too.
const bundleFolder = join(import.meta.dirname, import.meta.filename.endsWith('.ts') ? '../../../dist' : '.');

/**
 * The report, as one page that loads nothing. Filter credentials out of the arguments, never out of the result: the
 * browser runs the script only while it matches its hash.
 */
export function renderHtml({ overview, records }: Trace, title: string): string {
  const script = readFileSync(join(bundleFolder, 'report-page.js'), 'utf8');
  const style = readFileSync(join(bundleFolder, 'report-page.css'), 'utf8');
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    // For the empty icon, without which a browser asks the server for one.
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kindguard</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<body>
<p>This report needs its script, which has not run. Save the file, and open it in a browser with JavaScript.</p>
<script type="application/json" id="data">${embeddedJson({ title, ...overview })}</script>
<script type="application/gzip" id="records">${packed(records)}</script>
<script>${script}</script>
</html>
`;
}

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
