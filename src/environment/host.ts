import { ProcessScope } from '../system/processes.js'
import type { Environment } from './types.js'

export function hostEnvironment(workspace: string): Environment {
  const processes = new ProcessScope()
  return {
    isolated: false,
    workspace,
    run: (command, signal) => processes.run(command, signal),
    connect: async (command) => processes.connect(command),
    push: async () => {},
    pull: async () => {},
    close: () => processes.close(),
  }
}
