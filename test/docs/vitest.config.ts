import { resolve } from 'node:path'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  root: resolve(import.meta.dirname, '../..'),
  test: { include: ['test/docs/*.pictures.ts'], globalSetup: 'test/support/build.ts', testTimeout: 300_000 },
})
