import { createRequire } from 'node:module'

export const WORKER_FILE = createRequire(import.meta.url)
  .resolve('#worker')
  .replaceAll('\\', '/')

/** For Vitest's `external`, so that Node loads the file itself also where the package is linked from outside `node_modules`. */
export const WORKER_PATTERN = new RegExp(`${WORKER_FILE.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}$`)

export const LEFT_OUT_FILE = createRequire(import.meta.url).resolve('#left-out')
