import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { OPTIONS } from '../options/options.js'
import { readFeedback, renderFeedback } from '../report/feedback.js'
import { writeReports } from '../report/formats.js'
import { readRun, resultsOf } from '../results/result-file.js'
import { RESULT_FILE } from '../results/run-folder.js'
import { UsageError } from '../system/errors.js'
import { writeAtomically } from '../system/evidence.js'
import { displayPath } from '../system/place.js'
import { type Command, flagsOf } from './command.js'

function copyResults(file: string, folder: string): string {
  const copy = join(folder, RESULT_FILE)
  if (!existsSync(copy)) copyFileSync(file, copy)
  else if (!readFileSync(copy).equals(readFileSync(file)))
    throw new UsageError(`${copy} holds another run, and is left as it is. Choose another --output-dir`)
  return copy
}

export const report: Command = {
  usage: 'result.json [options]',
  summary: 'Write reports of a stored run, without running anything.',
  options: {
    format: { ...OPTIONS.format, help: `${OPTIONS.format.help} (html)` },
    outputDir: { ...OPTIONS.outputDir, help: 'where the reports go (beside result.json)' },
    feedback: {
      kind: 'text',
      value: 'FILE',
      help: "write feedback.md, with the notes in the HTML report's feedback.json",
    },
  },
  async run(args) {
    const [path, ...others] = args.positionals
    if (path === undefined || others.length > 0)
      throw new UsageError("report takes one result.json, or its iteration's folder")
    const notesFile = args.values.feedback as string | undefined
    const run = readRun(path)
    const source = dirname(run.file)
    const { outputDir: target = source, format: formats = notesFile === undefined ? ['html'] : [] } =
      flagsOf(args)
    const feedback = notesFile === undefined ? undefined : readFeedback(notesFile)
    const results = resultsOf(run)
    if (existsSync(target) && !statSync(target).isDirectory())
      throw new UsageError(`--output-dir ${target} is a file, and must be a folder`)
    mkdirSync(target, { recursive: true })
    const files = formats.includes('json') ? [copyResults(run.file, target)] : []
    files.push(...(await writeReports(source, formats, results, target)))
    if (feedback) {
      const file = join(target, 'feedback.md')
      writeAtomically(file, renderFeedback(results, feedback))
      files.push(file)
    }
    if (!run.header.complete)
      console.error(
        `evalcase: warning: ${run.file} is incomplete. \`evalcase run --resume\` finishes the run`,
      )
    for (const file of files) console.log(`wrote ${displayPath(process.cwd(), file)}`)
  },
}
