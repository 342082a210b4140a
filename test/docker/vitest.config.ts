import { resolve } from 'node:path'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    root: resolve(import.meta.dirname, '../..'),
    include: ['test/docker/*.check.ts'],
    globalSetup: 'test/support/build.ts',
    reporters: 'verbose',
    testTimeout: 1_200_000,
    hookTimeout: 300_000,
  },
})
