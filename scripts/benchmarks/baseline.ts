// The size of each recording's baseline, and the time to make it: node scripts/benchmarks/baseline.ts FOLDER...
// Each folder has the diagnostics of a job. docs/baseline.md has the figures.
import { gzipSync } from 'node:zlib';
import { greenBaseline, readDiagnostics } from '../../src/diagnostics/find-causes.ts';
import { storedTests } from '../../src/diagnostics/stored-tests.ts';

const kilobytes = (bytes: number) => `${Math.round(bytes / 1000)} KB`;

for (const folder of process.argv.slice(2)) {
  const began = performance.now();
  const baseline = greenBaseline(await readDiagnostics('FOLDER', folder), storedTests(folder).tests);
  const json = JSON.stringify(baseline);
  const took = Math.round(performance.now() - began);
  const size = `${kilobytes(Buffer.byteLength(json))}, ${kilobytes(gzipSync(json).length)} gzipped`;
  console.log(`${folder}: ${baseline.objects.length} objects, ${size}, ${took} ms`);
}
