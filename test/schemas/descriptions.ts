// What an editor shows beside each key. The longest name that ends a key's path describes it.

import { CHECKS_KEYS } from './keys/checks.js'
import { CUSTOM_KEYS } from './keys/custom.js'
import { ENGINE_KEYS } from './keys/engine.js'
import { ENVIRONMENT_KEYS } from './keys/environment.js'
import { SUITE_KEYS } from './keys/suite.js'

export const DESCRIPTIONS = {
  ...ENVIRONMENT_KEYS,
  ...ENGINE_KEYS,
  ...CUSTOM_KEYS,
  ...SUITE_KEYS,
  ...CHECKS_KEYS,
}
