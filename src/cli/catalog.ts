import type { Options } from '../options/options.js'
import { mergeOptions } from '../options/parse.js'
import { readOptionsFile } from '../run/options-file.js'
import { loadRequest } from '../run/request.js'
import { Catalog } from '../suite/select/catalog.js'
import { type Arguments, flagsOf } from './command.js'

/** The options that a command has in the current folder, where no Vitest config is read. */
export async function optionsFor(args: Arguments): Promise<Options> {
  const flags = flagsOf(args)
  return mergeOptions(
    await readOptionsFile(process.cwd(), mergeOptions({}, process.env, flags)),
    process.env,
    flags,
  )
}

export async function catalogFor(args: Arguments): Promise<Catalog> {
  return new Catalog(
    loadRequest(process.cwd(), await optionsFor(args), { ...process.env } as Record<string, string>),
  )
}
