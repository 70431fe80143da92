import { describe, expect, test } from '@jest/globals';
import {
  decodeOwner,
  encodeOwner,
  livenessOf,
  markedOwner,
  markerMount,
  ownerFor,
  type Owner,
} from '../../../src/docker/owner.ts';

const alive = ownerFor('ours', process.pid);
const dead: Owner = { ...alive, process: { pid: process.pid, started: 'at another time' } };
const elsewhere: Owner = { ...alive, host: 'another-runner' };

describe('an owner', () => {
  test('survives any host name and start time', () => {
    const owner = { sessionId: 'abc', host: 'büro+1/x:y', process: { pid: 7, started: 'Fri Dec 25 20:00:00 2026' } };
    expect(decodeOwner(encodeOwner(owner))).toEqual(owner);
    expect(encodeOwner(owner)).not.toMatch(/[/:, ]/);
  });

  test('is alive only while that very process runs on this host', () => {
    expect([alive, dead, elsewhere, ownerFor('shell', undefined)].map(livenessOf)).toEqual([
      'alive',
      'dead',
      'unknown',
      'unknown',
    ]);
  });

  test("is read from the marker, and never from a user's own mount beside it", () => {
    const usersMounts = ['/var', '/kindguard/data', '/kindguard/100%'];
    expect(markedOwner(usersMounts)).toBeUndefined();
    expect(markedOwner([...usersMounts, markerMount(alive).containerPath])).toEqual(alive);
  });
});
