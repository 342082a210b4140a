import { expect, test } from 'vitest'
import { isToolFailure } from '../../src/model/recording.js'

test('checks and reports share one meaning of a failed tool call', () => {
  const failed = ['error', 'Failed', 'denied', 'timeout', 'cancelled', 'tool_error', 'output-denied']
  const worked = ['success', 'ok', 'completed', 'no_error', '', undefined]
  expect([...failed, ...worked].filter((status) => isToolFailure({ status }))).toEqual(failed)
})
