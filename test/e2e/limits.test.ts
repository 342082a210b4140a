import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, REPOSITORY } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, suiteFiles } from '../support/suite.js'

const MiB = 2 ** 20
/** For each process: 3 GiB of memory, 1 GiB of it for JavaScript's heap, and a minute of CPU time. */
const CAPS = [`--data=${3072 * MiB}`, '--cpu=60', 'node', `${REPOSITORY}/dist/main/cli.js`, 'run']

async function runCapped(description) {
  const project = createProject(suiteFiles(description))
  const { out } = await project.start('prlimit', CAPS, { env: { NODE_OPTIONS: '--max-old-space-size=1024' } })
    .done
  expect(out.length).toBeLessThan(50_000)
  return project.results()
}

const AGENT = `repeat() { head -c "$1" /dev/zero | tr '\\0' "$2"; }
inline() { printf '{"name": "a", "content": "'; repeat "$1" a; printf '"}'; }
START='{"exit_code": 0, "final_message": "hi"'
case "$1" in
  endless) yes ;;
  file) truncate -s 20G "$2" ;;
  deep) repeat ${30 * MiB} '[' ;;
  inline) printf '%s' "$START"', "artifacts": {"files": ['; inline ${50 * MiB + 1}; echo ']}}' ;;
  together) { printf '%s' "$START"', "artifacts": {"files": ['; for _ in 1 2 3 4; do inline ${41 * MiB}; echo ,; done; inline ${41 * MiB}; echo ']}}'; } > "$2" ;;
  checked) truncate -s 20G big; echo "$START}" ;;
  chatty) yes 'a line of the log' | head -c ${100 * MiB} >&2; echo last words >&2; echo "$START}" ;;
esac
`

test('a local agent past a limit is refused by its name, and of stderr the end is kept', async () => {
  const ids = ['endless', 'file', 'deep', 'inline', 'together', 'chatty']
  const { rows, read } = await runCapped({
    custom: { local: { command: 'sh', args: ['${skill_dir}/agent.sh', '${case_id}', '${output_file}'] } },
    files: { 'agent.sh': AGENT },
    cases: {
      ...Object.fromEntries(ids.map((id) => [id, contains('hi')])),
      checked: { expect: { file_contains: [{ path: 'big', content: 'x' }] } },
    },
  })
  const stderr = read('chatty/with_skill/outputs/agent/run/stderr.txt')

  expect(rows.endless.error).toContain('over the limit of 64 MiB')
  expect(rows.file.error).toContain('over the limit of 300 MiB')
  expect(rows.deep.error).toContain('over the limit of 200 levels')
  expect(rows.inline.error).toContain('an inline artifact is over the limit of 50 MiB')
  expect(rows.together.error).toContain('over the limit of 200 MiB')
  expect(rows.checked.error).toContain('over the limit of 256 MiB')
  expect(rows.chatty.status).toBe('PASS')
  expect(stderr.length).toBeLessThanOrEqual(MiB)
  expect(stderr.length).toBeGreaterThan(MiB - 100)
  expect([stderr.slice(0, 6), stderr.slice(-11)]).toEqual(['a line', 'last words\n'])
}, 300_000)

test('an endless response, an endless download and a huge upload are refused by name', async () => {
  const { url } = await serve(({ body, response }) => {
    if (body?.case_id === 'download')
      return { exit_code: 0, final_message: 'hi', artifacts: { files: [{ name: 'endless', url }] } }
    fs.createReadStream('/dev/zero', { highWaterMark: MiB }).once('open', function () {
      response.once('close', () => this.destroy())
      this.pipe(response)
    })
  })
  const answered = await runCapped({ url, cases: { response: contains('hi'), download: contains('hi') } })
  const uploaded = await runCapped({
    url,
    custom: { http: { files: [{ path: 'big' }] } },
    suite: { environment: { setup_steps: [{ run: 'truncate -s 20G big' }] } },
    cases: { upload: contains('hi') },
  })

  expect(answered.rows.response.error).toContain('over the limit of 64 MiB')
  expect(answered.rows.download.status).toBe('PASS')
  expect(JSON.stringify(answered.result.warnings)).toContain('over the limit of 256 MiB')
  expect(uploaded.rows.upload.error).toContain('over the limit of 256 MiB')
}, 300_000)
