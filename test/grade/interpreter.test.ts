import { writeFileSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openScript } from '../../src/grade/interpreter.js'
import { temporaryFolder } from '../support/folder.js'

test('on Windows a script that asks for python3 by a path of Unix gets python', () => {
  const program = (path) => writeFileSync(path, '', { mode: 0o755 })
  const folder = temporaryFolder({
    'judge.py': '#!/absent/bin/python3\nexit(0)\n',
    'bin/python.exe': program,
  })
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32')
  onTestFinished(() => platform.mockRestore())
  const env = { Path: `${folder}/bin`, PATHEXT: '.exe' }
  expect(openScript({ value: `${folder}/judge.py` }, { env }).command).toBe('python')
})
