// Vitest's JUnit reporter writes every red test as a <failure>. This one writes an ERROR as an <error>, and adds
// a test case for the gate.

import { relative } from 'node:path'
import type { RunnerTask } from 'vitest'
import type { Reporter, TestModule, Vitest } from 'vitest/node'
import { ERROR_NAMES } from '../../../report/failure.js'
import { GATE_CASE } from '../../../report/junit.js'
import { describeDecision } from '../../../results/decision.js'
import type { Decision } from '../../../results/store/schema/result.js'
import { sum } from '../../../system/collections.js'
import { mapValues } from '../../../system/json.js'
import { oneLine } from '../../../system/text.js'
import { taskOf } from '../internals.js'
import { withoutQueries } from '../module/queries.js'

type Attributes = Record<string, unknown>

/** The stock reporter as far as it is used here. The last two methods are not among its public types. */
interface StockReporter {
  onTestRunEnd(modules: readonly TestModule[], ...rest: unknown[]): Promise<void>
  writeElement(name: string, attributes: Attributes, children: () => Promise<void>): Promise<void>
  resolveSuiteNameTemplate?(file: RunnerTask, filename: string): string
}

function countErrors(task: RunnerTask): number {
  const own = Number(task.result?.errors?.some(({ name }) => name === ERROR_NAMES.ERROR) ?? false)
  return 'tasks' in task ? own + sum(task.tasks.map(countErrors)) : own
}

function moveToErrors(attributes: Attributes, errors: number): Attributes {
  return {
    ...attributes,
    failures: Number(attributes.failures) - errors,
    errors: Number(attributes.errors) + errors,
  }
}

/** A CI system follows a test by its file's name, which must not change with the shard that ran it. */
function withFileNames(attributes: Attributes): Attributes {
  return mapValues(attributes, (value) => (typeof value === 'string' ? withoutQueries(value) : value))
}

export async function createJunitReporter(
  vitest: Vitest,
  options: unknown,
  gateOfRun: () => Promise<Decision | undefined>,
): Promise<Reporter> {
  const { JUnitReporter } = await import('vitest/node')
  const Stock = JUnitReporter as unknown as new (options: unknown) => StockReporter

  class EvalJunitReporter extends Stock {
    /** They are in the order of the modules, which Vitest keeps among suites of one name. */
    #suites: { name: string; errors: number }[] = []

    override onTestRunEnd(modules: readonly TestModule[], ...rest: unknown[]): Promise<void> {
      this.#suites = modules.map((module) => {
        const task = taskOf(module)
        const filename = relative(vitest.config.root, module.moduleId).replaceAll('\\', '/')
        return {
          name: this.resolveSuiteNameTemplate?.(task, filename) ?? filename,
          errors: countErrors(task),
        }
      })
      return super.onTestRunEnd(modules, ...rest)
    }

    #takeErrors(element: string, name: unknown): number {
      if (element === 'testsuites') return sum(this.#suites.map(({ errors }) => errors))
      const index = this.#suites.findIndex((suite) => suite.name === name)
      return index === -1 ? 0 : (this.#suites.splice(index, 1)[0]?.errors ?? 0)
    }

    async #writeGate(decision: Decision): Promise<void> {
      const counts = { tests: 1, failures: Number(!decision.passed), errors: 0, skipped: 0, time: 0 }
      const failure = { type: ERROR_NAMES.FAIL, message: oneLine(describeDecision(decision)) }
      await super.writeElement('testsuite', { name: 'evalcase', ...counts }, () =>
        super.writeElement('testcase', { classname: 'evalcase', name: GATE_CASE, time: 0 }, async () => {
          if (!decision.passed) await super.writeElement('failure', failure, async () => {})
        }),
      )
    }

    override async writeElement(
      element: string,
      attributes: Attributes,
      children: () => Promise<void>,
    ): Promise<void> {
      if (element.startsWith('testsuite')) {
        const totals = moveToErrors(withFileNames(attributes), this.#takeErrors(element, attributes.name))
        const gate = element === 'testsuites' ? await gateOfRun() : undefined
        if (!gate) return super.writeElement(element, totals, children)
        const [tests, failures] = [Number(totals.tests) + 1, Number(totals.failures) + Number(!gate.passed)]
        return super.writeElement(element, { ...totals, tests, failures }, async () => {
          await children.call(this)
          await this.#writeGate(gate)
        })
      }
      const isError = element === 'failure' && attributes.type === ERROR_NAMES.ERROR
      return super.writeElement(isError ? 'error' : element, withFileNames(attributes), children)
    }
  }
  return new EvalJunitReporter(options) as Reporter
}
