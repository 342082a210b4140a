// An alias, or a package of the repository's own, leads to today's source even from a module in a checkout.
import { isAbsolute } from 'node:path'
import type { Plugin } from 'vitest/config'
import { Checkout } from '../../../run/against/checkout.js'

const INSTALLED = /[/\\]node_modules[/\\]/

/** Keeps the imports of the baseline's function inside its checkout. */
export const resolveInCheckout: Extract<Plugin['resolveId'], (...given: never) => unknown> = async function (
  source,
  importer,
  options,
) {
  const checkout = importer && !source.startsWith('.') ? Checkout.holding(importer) : undefined
  if (!checkout || !importer) return undefined
  const others = { ...options, skipSelf: true }
  const today = isAbsolute(source)
    ? source
    : (await this.resolve(source, checkout.todaysPathOf(importer), others))?.id
  if (!today || !isAbsolute(today) || INSTALLED.test(today) || checkout.pathOf(today) === today)
    return undefined
  if (!isAbsolute(source)) {
    // The checkout's own answer is right also for a file that has moved since.
    const own = await this.resolve(source, importer, others)
    if (own && Checkout.holding(own.id)) return own
  }
  return (await this.resolve(checkout.pathOf(today), importer, others)) ?? checkout.pathOf(today)
}
