// Turns Vite's file events into lists of saved files.
import { existsSync } from 'node:fs'
import type { Vitest } from 'vitest/node'

/** An editor's save can be several events. */
const SETTLE_MS = 25

export function onSaves(
  vitest: Vitest,
  isIgnored: (file: string) => boolean,
  react: (files: string[]) => void,
): void {
  /** Each file, with whether it is new. */
  const pending = new Map<string, boolean>()
  let timer: NodeJS.Timeout | undefined

  function settle(): void {
    // A file that came and went was an editor's temporary one.
    const saved = [...pending].filter(([file, isNew]) => !isNew || existsSync(file)).map(([file]) => file)
    pending.clear()
    react(saved)
  }

  for (const event of ['add', 'change', 'unlink']) {
    vitest.vite.watcher.on(event, (file: string) => {
      if (isIgnored(file)) return
      pending.set(file, pending.get(file) ?? event === 'add')
      // Not put off by later events, or a file that is written all the time would hold back every save.
      timer ??= setTimeout(() => {
        timer = undefined
        settle()
      }, SETTLE_MS)
    })
  }
  vitest.onClose(() => clearTimeout(timer))
}
