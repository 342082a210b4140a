// Starts Vitest for `evalcase run`, also in a folder that is no Node project.
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import type { Plugin } from 'vitest/config'
import type { Vitest, VitestPackageInstaller } from 'vitest/node'
import type { Options } from '../../../options/options.js'
import { mergeOptions } from '../../../options/parse.js'
import { readOptionsFile } from '../../../run/options-file.js'
import { UsageError } from '../../../system/errors.js'
import { createScratch, removeTree } from '../../../system/scratch.js'
import { COORDINATOR, type Coordinator } from '../coordinator.js'
import { evalcase } from '../plugin.js'
import { setCommandLine } from './command-line.js'

export interface RunCommand {
  /** Absolute paths, and parts of paths. */
  filters: string[]
  flags: Options
  config?: string
  /** Arguments of Vitest's own command line. */
  vitestArgs: string[]
}

function ranNoCase(vitest: Vitest): boolean {
  return vitest.state
    .getTestModules()
    .every((module) => [...module.children.allTests()].every((test) => !test.meta().evalcase))
}

async function foundNoSuite({ config }: Vitest): Promise<boolean> {
  const coordinator: Coordinator | undefined = await Reflect.get(config, COORDINATOR)
  return !coordinator?.projects.some(({ modules }) => modules.size > 0)
}

export async function startRun({ filters, flags, config, vitestArgs }: RunCommand): Promise<void> {
  if (config && !existsSync(config)) throw new UsageError(`--config: there is no file ${config}`)
  setCommandLine({ flags, namesOneEvalFile: (file) => filters.length === 1 && filters[0] === file })
  const given = mergeOptions({}, process.env, flags)
  const own = { ...(!config && (await readOptionsFile(process.cwd(), given))), ...given }
  const { parseCLI, startVitest } = await import('vitest/node')
  const { options, filter } = parseCLI(['vitest', ...vitestArgs])
  const watch = Boolean(options.watch ?? own.watch ?? options.ui ?? own.ui)
  const scratch = createScratch()
  const attachmentsDir = join(scratch, 'attachments')
  // Without these, Vitest would write node_modules and attachments into the user's folder.
  const standalone = {
    config: false as const,
    include: [],
    cache: false as const,
    fsModuleCache: false,
    attachmentsDir,
  }
  const standaloneVite = {
    cacheDir: join(scratch, 'cache'),
    envDir: false as const,
    // Vite would otherwise run the folder's PostCSS config, outside any sandbox.
    css: { postcss: {} },
    server: { fs: { allow: [attachmentsDir] } },
  }
  const vitest = await startVitest(
    'test',
    [...filters, ...filter],
    // Vitest decides whether to serve the UI before a plugin that is passed here can ask for it.
    {
      ...(config ? { config: resolve(config) } : standalone),
      ...(own.ui && { ui: true }),
      ...options,
      watch,
      run: !watch,
    },
    {
      plugins: [evalcase(), htmlReporterLocator],
      ...(config ? {} : standaloneVite),
    },
    { packageInstaller: await createPackageInstaller() },
  )
  if (vitest.shouldKeepServer()) return
  await removeTree(scratch)
  const { passWithNoTests, changed, shard } = vitest.config
  const mayBeEmpty =
    own.dryRun ||
    shard ||
    changed ||
    options.changed ||
    (passWithNoTests && vitest.state.getTestModules().length === 0)
  if (!process.exitCode && !mayBeEmpty && ranNoCase(vitest)) {
    vitest.logger.error('evalcase: the filters select no case')
    process.exitCode = 1
  }
  // Vitest lets --changed pass with no tests, so a job that finds no suite at all would stay green for ever.
  if (
    !process.exitCode &&
    (changed || options.changed) &&
    !options.passWithNoTests &&
    (await foundNoSuite(vitest))
  ) {
    vitest.logger.error('evalcase: failed: --changed has no suite to select from')
    process.exitCode = 1
  }
  await vitest.exit()
}

/** It is an optional peer, since npm would pair the newest one with an older Vitest. */
const UI_PACKAGE = '@vitest/ui'
const HTML_REPORTER = `${UI_PACKAGE}/reporter`

/** Vitest looks for its html reporter in the project, which may have no `node_modules`. */
const htmlReporterLocator: Plugin = {
  name: 'evalcase:html-reporter',
  enforce: 'pre',
  resolveId: (id) => (id === HTML_REPORTER ? createRequire(import.meta.url).resolve(id) : undefined),
}

/** Vitest's own installer offers to put the package in the current folder, where a global Vitest would not find it. */
async function createPackageInstaller(): Promise<VitestPackageInstaller> {
  const { VitestPackageInstaller, version } = await import('vitest/node')
  return new (class extends VitestPackageInstaller {
    override async ensureInstalled(name: string, root: string, wanted?: string): Promise<boolean> {
      if (name !== UI_PACKAGE) return super.ensureInstalled(name, root, wanted)
      if (this.isPackageExists(name, { paths: [import.meta.dirname] })) return true
      throw new UsageError(
        `--ui and the html reporter need ${name} beside evalcase: run npm install ${name}@${version}, ` +
          'with --global or --save-dev as you installed evalcase',
      )
    }
  })()
}
