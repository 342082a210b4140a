import type { Located } from '../system/place.js'
import type { LoadContext } from './context.js'
import type { UserSimulatorYaml } from './schema/suite.js'
import type { Value } from './yaml/value.js'

export type Simulator = Located<UserSimulatorYaml>

export function loadSimulator(
  _context: LoadContext,
  source: Value<UserSimulatorYaml> | undefined,
): Simulator | undefined {
  return source?.located()
}
