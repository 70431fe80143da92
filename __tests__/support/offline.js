// Whatever goes wrong in the code under test, it gets no further than the servers that the test has set up.
import { afterAll } from '@jest/globals';
import { allowConnections } from './loopback-only.js';

// The user's proxy may well be on the loopback address.
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) Reflect.deleteProperty(process.env, name);
process.env.NODE_OPTIONS = `--import=${new URL('loopback-only.js', import.meta.url).href}`;

// The worker's next file may be one that needs a cluster.
afterAll(allowConnections);
