import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/model/*.check.ts'],
    globalSetup: 'test/support/build.ts',
    reporters: ['verbose'],
    testTimeout: 3_600_000,
    hookTimeout: 300_000,
  },
})
