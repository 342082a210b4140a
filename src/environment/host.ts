import { ProcessScope } from '../system/processes.js'
import type { Environment } from './types.js'

export function hostEnvironment(): Environment {
  return new ProcessScope()
}
