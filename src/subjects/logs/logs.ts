import type { Subject } from '../subject.ts';
import { logs } from './log-source.ts';
import { repeatedErrors, unreadRuns } from './log-troubles.ts';

/** What programs say: the last words of each container's run, and its errors. */
export const containerLogs: Subject = { sources: [logs], troubles: repeatedErrors, unread: unreadRuns };
