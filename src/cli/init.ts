import { UsageError } from '../system/errors.js'
import type { Command } from './command.js'

export const init: Command = {
  usage: '',
  summary: 'Not supported yet.',
  options: {},
  run: () => Promise.reject(new UsageError('init is not supported yet')),
}
