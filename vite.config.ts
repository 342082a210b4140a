import { isBuiltin } from 'node:module'
import { resolve } from 'node:path'
import type { BuildEnvironment, EnvironmentOptions, Rolldown } from 'vite'
import { defineConfig } from 'vitest/config'
import manifest from './package.json' with { type: 'json' }

// Any other library goes into the bundles, where it is a fraction of its installed size and quicker to load.
const INSTALLED = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })
const isInstalled = (id: string): boolean =>
  INSTALLED.some((name) => id === name || id.startsWith(`${name}/`))

// Node takes over a millisecond for each file that it loads, so what one stage of a run imports is one file.
const STAGES = {
  // The entry stays out of its stage, or it would export all that the other stages import.
  plugin: ['src/vitest/main/plugin.ts'],
  load: [
    'src/suite/load.ts',
    ...['imports', 'names', 'narrow'].map((name) => `src/vitest/main/select/${name}.ts`),
  ],
  execute: ['src/vitest/main/run/active-run.ts', 'src/vitest/main/module/generate.ts'],
}

function stageOf(id: string, graph: Rolldown.ChunkingContext): string | undefined {
  const importers = new Set([id])
  for (const each of importers)
    for (const next of graph.getModuleInfo(each)?.importers ?? []) importers.add(next)
  const reaches = (root: string): boolean => importers.has(resolve(import.meta.dirname, root))
  return Object.entries(STAGES).find(([, roots]) => roots.some(reaches))?.[0]
}

function bundle(name: string, input: Record<string, string>, isOutside = isInstalled): EnvironmentOptions {
  return {
    consumer: 'server',
    resolve: { noExternal: true },
    build: {
      ssr: true,
      outDir: `dist/${name}`,
      license: { fileName: 'LICENSES.md' },
      target: 'node20',
      rolldownOptions: {
        input,
        preserveEntrySignatures: 'allow-extension',
        external: (id) => isBuiltin(id) || isOutside(id),
        output: {
          chunkFileNames: '[name].js',
          comments: { jsdoc: false },
          codeSplitting: {
            groups: [{ name: stageOf, debugName: 'stages' }],
            includeDependenciesRecursively: false,
          },
        },
      },
    },
  }
}

// One for each kind of process.
const BUNDLES = {
  main: bundle('main', {
    index: 'src/index.ts',
    cli: 'src/cli/main.ts',
    'left-out': 'src/vitest/main/left-out.ts',
  }),
  worker: bundle('worker', { index: 'src/vitest/worker/index.ts' }),
  host: bundle('host', {
    'process-host': 'src/system/process-host.ts',
    'code-host': 'src/suite/code/host.ts',
    'writer-thread': 'src/system/writer-thread.ts',
    'sandbox-host': 'src/environment/sandbox/runtime-host.ts',
  }),
  // It is copied into isolated environments, which have none of the packages.
  mock: bundle('mock', { index: 'src/agent/mcp/mock.ts' }, () => false),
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
      '@modelcontextprotocol/server/_shims': resolve(import.meta.dirname, 'src/agent/mcp/sdk-shims.ts'),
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
