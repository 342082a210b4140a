import { resolve } from 'node:path'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    root: resolve(import.meta.dirname, '../..'),
    include: ['test/frameworks/*.check.ts'],
    reporters: ['verbose'],
    testTimeout: 5 * 60_000,
    maxWorkers: 1,
  },
})
