// Grades a made-up recording by a case's YAML, in the test's own process.
import { grade } from '../../src/grade/grade.js'
import { Masker } from '../../src/system/mask.js'
import { loadCase } from './load.js'

export const call = (name, args = {}, more) => ({
  role: 'tool_call',
  tool_call: { name, arguments: args, ...more },
})
export const result = (status, call_id) => ({ role: 'tool_result', tool_result: { status, call_id } })
export const turn = (turn_number, response, more) => ({
  turn_number,
  response,
  status: 'completed',
  exit_code: 0,
  transcript: [],
  captures: {},
  tools_reported: true,
  ...more,
})

/** The project's own folder is the workspace. Throws the errors of a case that does not load. */
export async function gradingOf(yaml, turns, settings) {
  const { first, project, errors, suite } = await loadCase(yaml, settings)
  if (errors.length > 0) throw new Error(errors.join('\n'))
  const attempt = {
    workspace: project.root,
    ownPaths: new Set(),
    masker: new Masker([]),
    suite,
    mcpServers: first.mcpServers,
    skills: suite.skills,
    warn() {},
  }
  return {
    evalCase: first,
    recording: { turns },
    attempt,
    engines: { get: () => ({ skillDir: '.claude/skills' }) },
    keepFile: (path) => `checked/${path}`,
    cancel: new AbortController().signal,
  }
}

export const verdictOf = (grading) => grade(grading, (run) => run())
