// Contents of result.json for tests that need no real run.
const STATUSES = { P: 'PASS', F: 'FAIL', C: 'ERROR', E: 'ERROR', S: 'SKIP' }

/** `outcomes` has a letter for each trial: P, F, C (the agent crashed), E (another error) or S. The row takes the worst, and `more` is spread over it. */
export function row(id, outcomes, more = {}) {
  const status = STATUSES[[...'FCEPS'].find((letter) => outcomes.includes(letter))]
  const cost = { duration_ms: 1000, input_tokens: 80, output_tokens: 20 }
  const trials = [...outcomes].map((letter) => ({
    ...cost,
    status: STATUSES[letter],
    replayed: more.replayed,
    crashed: letter === 'C' || undefined,
  }))
  const passed = status === 'PASS'
  const check = {
    text: 'expect.must_contain',
    passed,
    evidence: more.evidence_text ?? (passed ? 'ok' : 'the reply should contain "refund"'),
  }
  return {
    case_id: id,
    configuration: 'with_skill',
    status,
    ...cost,
    prompt: `task of ${id}`,
    response: `reply to ${id}`,
    error: status === 'ERROR' ? 'the agent crashed' : undefined,
    crashed: outcomes === 'C' || undefined,
    trials: trials.length > 1 ? trials : undefined,
    grading: ['PASS', 'FAIL'].includes(status) ? { status, assertion_results: [check] } : null,
    ...more,
  }
}

/** `rows` is a list, or maps ids to outcomes. */
export function resultFile(rows, header = {}) {
  return {
    format_version: 1,
    skill_name: 'demo',
    engine_name: 'stub',
    start_time: '2026-01-01T10:00:00.000Z',
    case_results: Array.isArray(rows)
      ? rows
      : Object.entries(rows).map(([id, outcomes]) => row(id, outcomes)),
    ...header,
  }
}

/** `total` rows, from a function of their number. */
export function many(total, make) {
  return Array.from({ length: total }, (_, index) => make(index)).flat()
}
