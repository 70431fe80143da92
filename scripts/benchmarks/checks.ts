// `latency`: how soon each waiting step sees a change, on a real cluster. `growth`: what ten times the input costs.
// The default is both.
import { measureGrowth } from './checks/growth.ts';
import { measureLatency } from './checks/latency.ts';

const parts = process.argv.length > 2 ? process.argv.slice(2) : ['growth', 'latency'];
if (parts.includes('growth')) measureGrowth();
if (parts.includes('latency')) await measureLatency();
