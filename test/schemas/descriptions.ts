// What an editor and the reference show beside each key. The longest name that ends a key's path describes it.

import { CHECKS_KEYS } from './keys/checks.js'
import { CUSTOM_KEYS } from './keys/custom.js'
import { ENGINE_KEYS } from './keys/engine.js'
import { ENVIRONMENT_KEYS } from './keys/environment.js'
import { PLUGIN_KEYS } from './keys/plugin.js'
import { SUITE_KEYS } from './keys/suite.js'

const DESCRIPTIONS = {
  ...ENVIRONMENT_KEYS,
  ...ENGINE_KEYS,
  ...CUSTOM_KEYS,
  ...SUITE_KEYS,
  ...CHECKS_KEYS,
  ...PLUGIN_KEYS,
}

export function describe(path) {
  const name = path
    .map((_, start) => path.slice(start).join('.'))
    .find((end) => Object.hasOwn(DESCRIPTIONS, end))
  return DESCRIPTIONS[name]
}
