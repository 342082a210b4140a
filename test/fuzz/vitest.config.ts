import { resolve } from 'node:path'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    root: resolve(import.meta.dirname, '../..'),
    include: ['test/fuzz/*.fuzz.ts'],
    reporters: ['verbose'],
    testTimeout: 30 * 60_000,
  },
})
