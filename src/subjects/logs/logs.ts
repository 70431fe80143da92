import type { Subject } from '../subject.ts';
import { logs } from './log-source.ts';

/** What programs say: the last words of each container's run, and its errors. */
export const containerLogs: Subject = { sources: [logs] };
