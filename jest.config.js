const project = (name) => ({
  displayName: name,
  testEnvironment: 'node',
  roots: ['<rootDir>/__tests__'],
  testMatch: [`**/__tests__/${name}/**/*.test.ts`],
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '^.+\\.ts$': ['@swc/jest', { jsc: { target: 'es2024', experimental: { keepImportAttributes: true } } }],
  },
});

const offline = (name) => ({
  ...project(name),
  globalSetup: '<rootDir>/__tests__/support/own-home.js',
  setupFilesAfterEnv: ['<rootDir>/__tests__/support/offline.js'],
});

const withClusters = (name) => ({
  ...project(name),
  globalSetup: '<rootDir>/__tests__/support/global-setup.js',
  globalTeardown: '<rootDir>/__tests__/support/global-teardown.js',
});

export default {
  // The deadlines under test are the product's own; this one only ends a test that hangs.
  testTimeout: 600_000,
  testSequencer: '<rootDir>/__tests__/support/sequencer.js',
  projects: [...['unit', 'faults', 'browser'].map(offline), withClusters('cluster'), withClusters('long')],
};
