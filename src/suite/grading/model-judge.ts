// An agent_judge: its engine, its criteria and what it is shown.

import { scoreNameProblem } from '../../model/measure.js'
import { quote } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { type EngineOverrides, loadEngine } from '../engine/load.js'
import type { EngineConfig } from '../engine/types.js'
import { requirePath } from '../paths.js'
import type { CriterionYaml, JudgeContextYaml, JudgeYaml } from '../schema/checks.js'
import type { EngineYaml } from '../schema/engine.js'
import { loadSkills } from '../skills/load.js'
import { Value } from '../yaml/value.js'
import type { Criterion, ModelJudge, Scale } from './types.js'

export interface JudgeEngines {
  /** The engine of `--judge-engine-config`. */
  override?: EngineConfig
  /** The engine block as the suite has it, whatever options replace it with for the agent. */
  suite?: Value<EngineYaml>
  /** A judge that names no model or engine gets the suite's engine. */
  needsNoModel?: boolean
  /** Engines already loaded, so that cases which share a block share an engine. */
  loaded: Map<string, EngineConfig>
}

function loadShared(
  context: LoadContext,
  { loaded }: JudgeEngines,
  block: Value<EngineYaml>,
  overrides: EngineOverrides,
): EngineConfig | undefined {
  const key = JSON.stringify([block.value, overrides])
  const engine =
    loaded.get(key) ?? context.diagnostics.unlessFaulty(() => loadEngine(context, block, overrides))
  if (engine) loaded.set(key, engine)
  return engine
}

/** The suite's own engine, as options change it. Those that come with `--engine-config` are for that file's. */
function suiteEngine(
  context: LoadContext,
  engines: JudgeEngines,
  { at, field }: Value,
  model: string | undefined,
): EngineConfig | undefined {
  const { options, diagnostics } = context
  const flags: EngineOverrides = options.engineConfig ? {} : options
  const block = engines.suite ?? (flags.engine ? new Value({}, at, 'engine') : undefined)
  if (!block)
    return void diagnostics.error(at, `${field} needs an engine: the suite has none, so give judge.engine`)
  const engine = loadShared(context, engines, block, {
    engine: flags.engine,
    engineKwarg: flags.engineKwarg,
    provider: model?.includes('/') ? undefined : flags.provider,
    model: model ?? flags.model,
  })
  if (engine?.kind === 'custom' && !options.engineConfig)
    diagnostics.warn(at, `${engine.name} will judge its own answers: give the judge an engine of its own`)
  return engine
}

function judgeEngine(
  context: LoadContext,
  engines: JudgeEngines,
  judge: Value<JudgeYaml>,
  settings: Value<JudgeYaml>[],
): EngineConfig | undefined {
  if (engines.override) return engines.override
  const level = settings.find(({ value }) => value.engine || value.model)
  const block = settings.map((each) => each.get('engine')).find(Boolean)
  if (block)
    return loadShared(context, engines, block, {
      model: level?.value.engine?.model?.name ? undefined : level?.value.model,
    })
  const model = level?.get('model')
  if (model || engines.needsNoModel) return suiteEngine(context, engines, model ?? judge, model?.value)
  const message = 'a judge of type agent_judge needs model (provider/name) or engine'
  return void (judge.damaged || context.diagnostics.error(judge.keyAt, message))
}

function judgeContext(context: LoadContext, settings: Value<JudgeYaml>[]): JudgeContextYaml {
  const levels = settings.flatMap((level) => level.get('context') ?? [])
  const attachments = (
    levels
      .map((level) => level.get('attachments'))
      .find(Boolean)
      ?.items() ?? []
  ).map((attachment) => ({
    ...attachment.value,
    path: requirePath(context, attachment.get('path'), 'file').value,
  }))
  const farthestFirst = levels.map(({ value }) => value).reverse()
  const limits = Object.assign({}, ...farthestFirst.map((level) => level.limits))
  return Object.assign({}, ...farthestFirst, { limits, attachments })
}

function loadScale({ diagnostics }: LoadContext, criterion: Value<CriterionYaml>): Scale | undefined {
  const [scale, min] = [criterion.get('scale'), criterion.get('min')]
  if (!scale) {
    if (min && criterion.lacks('scale'))
      diagnostics.error(min.keyAt, `${min.field} needs a scale, such as {1: poor, 5: good}`)
    return undefined
  }
  const points = scale
    .entries()
    .map(([key, { value: meaning }]) => ({ score: key.trim() ? Number(key) : Number.NaN, meaning }))
    .sort((a, b) => a.score - b.score)
  const [least = 0, most = 0] = [points[0]?.score, points.at(-1)?.score]
  if (least === most || !points.every(({ score }) => Number.isFinite(score)))
    diagnostics.error(
      scale.at,
      `${scale.field} must say what two or more numbers mean, such as {1: poor, 5: good}`,
    )
  else if (min && (min.value <= least || min.value > most))
    diagnostics.error(
      min.at,
      `${min.field} must be above ${least} and at most ${most}, or every score would get the same verdict`,
    )
  if (criterion.lacks('name'))
    diagnostics.error(criterion.at, `${criterion.field} has a scale, so it needs a name for its score`)
  return { points, least, most, min: min?.value }
}

function loadCriteria(context: LoadContext, judge: Value<JudgeYaml>): Criterion[] {
  const names = new Set<string>()
  return (judge.get('criteria')?.items() ?? []).map((item) => {
    if (typeof item.value === 'string') return { value: item.value, at: item.at }
    const criterion = item as Value<CriterionYaml>
    const name = criterion.get('name')
    const problem =
      name && (names.has(name.value) ? 'is the name of an earlier criterion' : scoreNameProblem(name.value))
    if (problem) context.diagnostics.error(name.at, `${name.field}: ${quote(name.value)} ${problem}`)
    if (name) names.add(name.value)
    return { ...criterion.get('text').located(), name: name?.value, scale: loadScale(context, criterion) }
  })
}

export function loadModelJudge(
  context: LoadContext,
  engines: JudgeEngines,
  judge: Value<JudgeYaml>,
  settings: Value<JudgeYaml>[],
): Omit<ModelJudge, 'type' | 'at'> | undefined {
  const threshold = settings.map((level) => level.get('pass_threshold')).find(Boolean)
  if (threshold?.value === 0)
    context.diagnostics.error(
      threshold.at,
      `${threshold.field} must be above 0, or the judge could never fail`,
    )
  const skills = judge.get('skills')
  const parts = {
    criteria: loadCriteria(context, judge),
    reference: settings.map(({ value }) => value.reference).find(Boolean),
    votes: settings.map(({ value }) => value.votes).find(Boolean) ?? 1,
    passThreshold: threshold?.value ?? context.options.passThreshold ?? 1,
    skills: skills ? loadSkills(context, skills) : [],
    context: judgeContext(context, settings),
    answersInFile: settings.map(({ value }) => value.output?.mode).find(Boolean) === 'file',
  }
  const engine = judgeEngine(context, engines, judge, settings)
  return engine && { ...parts, engine }
}
