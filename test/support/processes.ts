// Finding the processes of one test project. They are told from all others by a variable that only it sets.
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { isRunning } from './project.js'

function read(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8')
  } catch {
    return ''
  }
}

const allIds = () => fs.readdirSync('/proc').map(Number).filter(Number.isInteger)

/** Each running process that has the project's sandbox in its environment. */
export function processesOf({ sandbox }) {
  return allIds()
    .filter((pid) => read(pid, 'environ').includes(`=${sandbox}/`))
    .map((pid) => ({ pid, command: read(pid, 'cmdline').replaceAll('\0', ' ') }))
}

export const matching = (pattern) => (all) => all.filter(({ command }) => pattern.test(command))

/** A process host has no variables, so it is found as a child of one of these. */
export function hostsOf(all) {
  const parentOf = (pid) => Number(/^PPid:\s+(\d+)/m.exec(read(pid, 'status'))?.[1])
  return allIds()
    .map((pid) => ({ pid, command: read(pid, 'cmdline') }))
    .filter(
      ({ pid, command }) =>
        command.includes('process-host') && all.some((each) => each.pid === parentOf(pid)),
    )
}

/** False when the process had already gone. */
export function signal(pid, name) {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

/** The commands of the project's processes, and of the `known` ones, that still run after `ms`. It kills them. */
export async function straysAfter(project, ms, known = []) {
  const until = performance.now() + ms
  const find = () => [...processesOf(project), ...known.filter(({ pid }) => isRunning(pid))]
  let strays = find()
  while (strays.length > 0 && performance.now() < until) {
    await sleep(100)
    strays = find()
  }
  for (const { pid } of strays) signal(pid, 'SIGKILL')
  return strays.map(({ command }) => command)
}
