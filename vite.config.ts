import { isAbsolute, resolve } from 'node:path'
import type { BuildEnvironment, EnvironmentOptions } from 'vite'
import { defineConfig } from 'vitest/config'

/** `inlined` names the packages that go into the bundle. */
function bundle(name: string, input: Record<string, string>, inlined: string[]): EnvironmentOptions {
  const isInlined = new RegExp(`^(${inlined.join('|')})(/|$)`)
  return {
    consumer: 'server',
    resolve: { noExternal: isInlined },
    build: {
      ssr: true,
      outDir: `dist/${name}`,
      license: { fileName: 'LICENSES.md' },
      target: 'node20',
      rolldownOptions: {
        input,
        preserveEntrySignatures: 'allow-extension',
        external: (id) => !id.startsWith('.') && !isAbsolute(id) && !isInlined.test(id),
        output: { chunkFileNames: '[name].js', comments: { jsdoc: false } },
      },
    },
  }
}

// One for each kind of process. Node pays for every file that it loads, and a worker starts for every suite.
const BUNDLES = {
  // Vitest's main process has loaded the glob libraries already.
  main: bundle(
    'main',
    { index: 'src/index.ts', cli: 'src/cli/main.ts', 'left-out': 'src/vitest/main/left-out.ts' },
    ['valibot', 'yaml', 'birpc'],
  ),
  worker: bundle('worker', { index: 'src/vitest/worker/index.ts' }, ['valibot', 'birpc']),
  host: bundle('host', { 'process-host': 'src/system/process-host.ts' }, ['tinyexec']),
  // The MCP SDK is here a fraction of its installed size.
  mock: bundle('mock', { index: 'src/engine/mcp/mock.ts' }, [
    '@modelcontextprotocol',
    '@opentelemetry',
    'zod',
  ]),
}

export default defineConfig(({ command }) => ({
  environments: command === 'build' ? BUNDLES : {},
  builder: {
    async buildApp(builder) {
      for (const name of Object.keys(BUNDLES))
        await builder.build(builder.environments[name] as BuildEnvironment)
    },
  },
  resolve: {
    alias: {
      '@modelcontextprotocol/server/_shims': resolve(import.meta.dirname, 'src/engine/mcp/sdk-shims.ts'),
    },
  },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
  },
}))
