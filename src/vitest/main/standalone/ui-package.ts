// @vitest/ui under `evalcase run`. It is an optional peer, since npm would pair the newest one with an older Vitest.
import { createRequire } from 'node:module'
import type { Plugin } from 'vitest/config'
import type { VitestPackageInstaller } from 'vitest/node'
import { UsageError } from '../../../system/errors.js'

const UI_PACKAGE = '@vitest/ui'
const HTML_REPORTER = `${UI_PACKAGE}/reporter`

/** Vitest looks for its html reporter in the project, which may have no `node_modules`. */
export const htmlReporterLocator: Plugin = {
  name: 'evalcase:html-reporter',
  enforce: 'pre',
  resolveId: (id) => (id === HTML_REPORTER ? createRequire(import.meta.url).resolve(id) : undefined),
}

/** Vitest's own installer offers to put the package in the current folder, where a global Vitest would not find it. */
export async function createPackageInstaller(): Promise<VitestPackageInstaller> {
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
