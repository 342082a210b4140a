export const ENGINE_KEYS = {
  engine: 'The agent to evaluate.',
  'judge.engine': 'An engine that only the model judge uses.',
  'engine.name':
    'claude_code, codex, qodercli, qwen_code, opencode, openai_chat, anthropic_messages, or any name with custom.',
  'engine.version':
    'The exact version that a built-in CLI must have. latest or a range is a warning, and is not checked.',
  'engine.model': 'The model that the agent uses.',
  'engine.kwargs': "Switches of a built-in CLI, or further fields of a model API's request.",
  'engine.entry': 'No longer used: ignored with a warning.',
  'model.params': 'No longer used: ignored with a warning.',
  provider: 'The provider. Its key is read from <PROVIDER>_API_KEY.',
  'model.name': "The model's name.",
  'model.price': "The model's price, for an engine that reports no cost. Default: a bundled price table.",
  'price.input': 'Dollars for a million input tokens.',
  'price.output': 'Dollars for a million output tokens.',
  base_url: "The address of the provider's API.",
  mcp: 'MCP servers for a built-in CLI or an ACP agent.',
  servers: "The servers. A case's own replace the suite's by name.",
  'servers.name': 'Its tools appear as mcp__<name>__<tool>.',
  'servers.mode': 'real connects to a server; mocked answers from config_ref.',
  'servers.transport':
    'How a real server is reached. streamable_http means http. Default: stdio when there is a command.',
  endpoint: 'The address of an http server. It may use ${VARIABLE}.',
  acp: 'An agent that speaks the Agent Client Protocol on its standard input and output.',
  skills_folder: 'Where the agent finds skills, in the workspace. Default: .agents/skills.',
  config_ref: 'A YAML file with the settings or the mocked answers, from the skill root.',
}
