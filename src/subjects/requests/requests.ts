import type { Subject } from '../subject.ts';
import { requests } from './audit-source.ts';
import { requestTroubles } from './request-troubles.ts';

export const apiRequests: Subject = { sources: [requests], troubles: requestTroubles };
