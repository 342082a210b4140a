import { isAbsolute } from 'node:path'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  // Bundled because every worker imports the runtime, and Node pays for each file it loads.
  build: {
    ssr: true,
    target: 'node20',
    rolldownOptions: {
      input: {
        index: 'src/index.ts',
        cli: 'src/cli/main.ts',
        worker: 'src/vitest/worker.ts',
        'process-host': 'src/system/process-host.ts',
      },
      external: (id) => !id.startsWith('.') && !isAbsolute(id),
      output: { chunkFileNames: 'chunks/[name].js' },
    },
  },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
  },
})
