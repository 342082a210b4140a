// A suite's variables, for the user's code that runs in its worker.

type Variables = Record<string, string>

export interface WorkerEnv {
  suiteFile: string
  /** `environment.env`, which is set whatever the worker has. */
  declared: Variables
  /** What `.env` adds, which is set only where the worker has nothing. It inherits the rest. */
  defaults: Variables
}

export function workerEnvOf(suite: { file: string; env: Variables; declaredEnv: Variables }): WorkerEnv {
  const added = Object.entries(suite.env).filter(([name, value]) => process.env[name] !== value)
  return { suiteFile: suite.file, declared: suite.declaredEnv, defaults: Object.fromEntries(added) }
}

let appliedKey: string | undefined
const replaced = new Map<string, string | undefined>()

function set(values: Variables): void {
  for (const [name, value] of Object.entries(values)) {
    if (!replaced.has(name)) replaced.set(name, process.env[name])
    process.env[name] = value
  }
}

/** Call it in the worker. One that is not isolated runs one suite after another, and none may see another's `.env`. */
export function applyWorkerEnv(env: WorkerEnv, more: Variables = {}): void {
  const key = JSON.stringify(env)
  if (appliedKey !== key) {
    appliedKey = key
    for (const [name, value] of replaced) {
      if (value === undefined) delete process.env[name]
      else process.env[name] = value
    }
    replaced.clear()
    const missing = Object.entries(env.defaults).filter(([name]) => !process.env[name])
    set({ ...Object.fromEntries(missing), ...env.declared })
  }
  set(more)
}
