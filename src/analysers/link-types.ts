/** Each sentence says why the link was drawn. A link with a `doubt` counts only for a problem that no surer one explains. */
export const linkTypes = {
  owns: { sentence: 'It owns that object, or has installed it.' },
  node: { sentence: 'It needs that node.' },
  mounts: { sentence: 'It mounts that claim.' },
  selects: { sentence: 'It selects the pods of that workload.' },
  calls: { sentence: 'It calls that, as its log or its spec shows.' },
  controller: { sentence: 'That workload is its controller.' },
  needs: { sentence: 'Its own message names what it lacks.' },
  about: { sentence: 'Its message is about that object.' },
  quotes: { sentence: 'Its own message repeats that refusal.' },
  request: { sentence: 'That request was refused while it ran.' },
  deletion: { sentence: 'Its deletion waits for that object.' },
  waited: { sentence: 'It was waiting for that object when it gave up.' },
  polled: { sentence: 'It was looking at that object when it gave up.' },
  'own-request': { sentence: 'The API server refused its own request.' },
  timing: { sentence: 'That happened to the object that it was looking at.', doubt: 1 },
  meanwhile: { sentence: 'Nothing else explains it, and that happened to its controller while it ran.', doubt: 2 },
  hinders: { sentence: 'Nothing else explains it, and that may be why its controller did nothing.', doubt: 2 },
  network: { sentence: 'Nothing else explains it, and that part of the network was down.', doubt: 2 },
  runner: { sentence: 'Nothing else explains it, and it shows what the runner lacked meanwhile.', doubt: 2 },
  suspects: { sentence: 'Nothing else explains it, and it depends on that object.', doubt: 2 },
  makes: { sentence: 'Nothing else explains it, and that should probably have made it.', doubt: 2 },
  applied: { sentence: 'Nothing else explains it, and that was applied before it.', doubt: 2 },
  installed: { sentence: 'Nothing else explains it, and the job had installed that.', doubt: 2 },
  asserted: { sentence: 'It was looking at that object, which had no problem.', doubt: 3 },
} satisfies Record<string, { sentence: string; doubt?: number }>;

export type LinkType = keyof typeof linkTypes;
