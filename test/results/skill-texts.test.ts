import fs from 'node:fs'
import { expect, test } from 'vitest'
import { keepSkillTexts, readSkillText } from '../../src/results/store/skill-texts.js'
import { Masker } from '../../src/system/mask.js'
import { createProject } from '../support/project.js'

test('keeps small text files, masked, and none that may hold a secret or was saved during the run', () => {
  const files = {
    'SKILL.md': 'Use madeUpSecret123.',
    'large.md': 'x'.repeat(70_000),
    'logo.png': '\0PNG',
    '.env': 'A=b',
    'config/credentials.json': '{}',
    'edited.md': 'new',
  }
  const project = createProject(files)
  fs.utimesSync(project.path('edited.md'), new Date('2200-01-01'), new Date('2200-01-01'))
  const paths = [...Object.keys(files), 'gone.md']
  const manifest = {
    start_time: '2100-01-01T00:00:00Z',
    skill_files: Object.fromEntries(paths.map((path) => [path, path])),
  }
  keepSkillTexts(project.path('out/iteration-1'), manifest, project.root, new Masker(['madeUpSecret123']))
  const read = (path) => readSkillText(project.path('out/iteration-2'), path)

  expect(paths.filter(read)).toEqual(['SKILL.md'])
  expect(read('SKILL.md')).toMatch(/^Use (?!madeUp)/)
})
