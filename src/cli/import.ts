import { UsageError } from '../system/errors.js'
import type { Command } from './command.js'

export const importEvals: Command = {
  usage: '',
  summary: 'Not supported yet.',
  options: {},
  run: () => Promise.reject(new UsageError('import is not supported yet')),
}
