import { UsageError } from '../system/errors.js'
import type { Command } from './command.js'

export const report: Command = {
  usage: '',
  summary: 'Not supported yet.',
  options: {},
  run: () => Promise.reject(new UsageError('report is not supported yet')),
}
