// A case as a .ts file writes it. The keys are those of a case's YAML, which docs/reference/keys.md describes.
import type { Json } from '../system/json.js'

type Texts = string | string[]
/** A mapping whose keys are checked when the case is loaded. */
type Settings = Record<string, unknown>
type Turn = number | 'all'

export interface Tests {
  equals?: Json
  contains?: string
  matches?: string
  one_of?: Json[]
  min?: number
  max?: number
  near?: number
  within?: number
  exists?: boolean
}

type Where = Record<string, Tests | string | number | boolean | null>

interface CallTest {
  name: string
  args?: Record<string, Json>
  where?: Where
  status?: 'success' | 'error'
  literal?: boolean
}

type CountedCalls = CallTest & { times?: number | { min?: number; max?: number } }
type Calls = (string | CallTest)[]
type Lists = { all?: Texts; any?: Texts; not?: Texts }
type JsonTest = { schema?: string | Settings; where?: Where; literal?: boolean }

export interface Rule {
  output_contains?: Lists
  output_matches?: Lists
  output_equals?: string | { text: string; ignore_case?: boolean }
  output_number?: number | string | Tests
  output_json?: true | JsonTest
  label?: { is: string; from?: string }
  exit_code?: number
  files_exist?: Texts
  files_not_exist?: Texts
  file_json?: JsonTest & { path: string }
  file_matches?: Lists & { path: string }
  only_changed?: Texts
  command_succeeds?: string | { run: string; timeout_seconds?: number }
  tool_called?: CountedCalls
  tool_not_called?: CallTest
  tools_only?: Texts
  tools_in_order?: Calls
  tool_sequence?: Calls | { calls: Calls; exact?: boolean }
  turn_response_contains?: { turn: Turn; contains_all?: Texts; contains_any?: Texts }
  turn_response_not_contains?: { turn: Turn; not_contains: Texts }
  tool_called_in_turn?: CountedCalls & { turn: Turn }
  tool_not_called_in_turn?: CallTest & { turn: Turn }
  budget?: { tokens?: number; seconds?: number; tool_calls?: number; cost?: number }
  check?: { path: string; export?: string; with?: Json; name?: string }
  grader?: Settings
  skill_used?: true | string
  skill_not_used?: true | string
}

interface Judge extends Settings {
  id?: string
  type?: 'rule_based' | 'script' | 'agent_judge'
  success?: Rule[]
  failure?: Rule[]
  script_path?: string
  criteria?: (string | Settings)[]
}

interface Message {
  role?: 'user'
  content?: string
  respond?: string
  attachments?: Texts
  post_condition?: {
    must_contain_all?: Texts
    must_contain_any?: Texts
    must_not_contain?: Texts
    on_fail?: 'fail' | 'skip_remaining'
  }
  capture?: { variable: string; pattern?: string; jsonpath?: string }[]
  timeout_seconds?: number
}

export interface Case {
  id?: string | number
  title?: string
  description?: string
  tag?: string
  tags?: Texts
  skip?: boolean | string
  known_failure?: boolean | string
  required?: boolean
  each?: string | Record<string, Json>[]
  vars?: Record<string, Json>
  input: { prompt?: string; turns?: Message[]; attachments?: Texts; history?: object[] }
  context?: Settings
  constraints?: {
    timeout_seconds?: number
    max_turns?: number
    trials?: number | 'auto'
    min_pass_rate?: number
  }
  expect?: {
    must_contain?: Texts
    must_contain_any?: Texts
    must_not_contain?: Texts
    exit_code?: number
    files_exist?: Texts
    files_not_exist?: Texts
    golden_file?: string
    file_contains?: { path: string; content: string }[]
    rules?: Rule[]
  }
  judge?: Judge
  judges?: Judge[]
  collect_artifacts?: Texts
  collect_changes?: boolean
  mcp?: Settings
  claude_code?: Settings
  user_simulator?: { scenario: string }
}
