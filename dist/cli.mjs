#!/usr/bin/env node
import { entries } from './kindguard.mjs';
await entries['cli.ts']();
