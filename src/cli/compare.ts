import { UsageError } from '../system/errors.js'
import type { Command } from './command.js'

export const compare: Command = {
  usage: '',
  summary: 'Not supported yet.',
  options: {},
  run: () => Promise.reject(new UsageError('compare is not supported yet')),
}
