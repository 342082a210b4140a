import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { createProject, PACKAGE } from '../support/project.js'

test('the package exports the plugin, by name and by default, and nothing else', async () => {
  const entry = JSON.stringify(pathToFileURL(join(PACKAGE, 'dist/main/index.js')))
  const script = `import(${entry}).then((all) => console.log(Object.keys(all).join(), all.default === all.evalcase))`
  const { out } = await createProject().start(process.execPath, ['-e', script]).done
  expect(out.trim()).toBe('default,evalcase true')
})
