// What `before_each` gets and gives. These types are public, so they import nothing.

export interface HookInput<Vars = Record<string, unknown>, State = Record<string, unknown>> {
  case_id: string
  /** The case's `vars`. */
  vars: Vars
  /** The case's row of its dataset, or `{}`. */
  row: Record<string, unknown>
  /** It starts empty, and is new for each attempt. The agent and the checks get the same object. */
  state: Partial<State>
  /** The attempt's temporary folder, with its skills and fixtures in place. */
  workspace: string
  /** The port of the engine's `service`, if it has one. Under `--against` each side has its own. */
  service_port?: number
  /** Aborts at the time limit, and when the run is cancelled. */
  signal: AbortSignal
}

/** It runs before each attempt. A function that it returns runs after the checks, whatever happened. */
export type BeforeEach<Vars = Record<string, unknown>, State = Record<string, unknown>> = (
  input: HookInput<Vars, State>,
) => unknown
