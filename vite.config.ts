import { isAbsolute, resolve } from 'node:path'
import { defineConfig } from 'vitest/config'

/** The MCP SDK goes into the mocked server's file, where it is a fraction of its installed size. */
const BUNDLED = /^(@modelcontextprotocol\/|@opentelemetry\/|zod(\/|$))/

export default defineConfig({
  // Bundled because every worker imports the runtime, and Node pays for each file it loads.
  build: {
    ssr: true,
    license: { fileName: 'BUNDLED-LICENSES.md' },
    target: 'node20',
    rolldownOptions: {
      input: {
        index: 'src/index.ts',
        cli: 'src/cli/main.ts',
        worker: 'src/vitest/worker.ts',
        'process-host': 'src/system/process-host.ts',
        'mcp-mock': 'src/engine/mcp/mock.ts',
      },
      external: (id) => !id.startsWith('.') && !isAbsolute(id) && !BUNDLED.test(id),
      output: { chunkFileNames: 'chunks/[name].js' },
    },
  },
  resolve: {
    alias: {
      '@modelcontextprotocol/server/_shims': resolve(import.meta.dirname, 'src/engine/mcp/sdk-shims.ts'),
    },
  },
  ssr: { noExternal: BUNDLED },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
  },
})
