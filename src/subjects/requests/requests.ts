import type { Subject } from '../subject.ts';
import { requests } from './audit-source.ts';

export const apiRequests: Subject = { sources: [requests] };
