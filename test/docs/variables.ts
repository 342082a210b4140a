// What the reference says of each variable. Names that share a line are parted by spaces.

export const TEMPLATE_VARIABLES = {
  'workspace input_file output_file': 'Absolute paths.',
  'skill_dir eval_dir': "The skill root, and the eval file's folder.",
  prompt: 'The message, when the call has exactly one new one.',
  'history ui_messages':
    "The whole talk with this turn's message, as [{role, content}] or the AI SDK's UI messages.",
  attachments:
    "This turn's files, each with name, media_type and path. An endpoint gets content_base64 in place of path.",
  'session_input messages case_id variant max_turns session_id timeout_seconds':
    'The SessionInput, and its fields. With no limit the time is 0.',
  'kwargs vars':
    'The mapping. kwargs.NAME and vars.NAME are one value; a missing one needs a default. So is state.NAME, which before_each sets.',
  conversation_id: 'A UUID for the attempt.',
  'model model_provider model_name api_key': 'Empty when unset.',
  service_port: 'A free port, with service.',
}

export const VARIABLES_READ = {
  '<PROVIDER>_API_KEY <PROVIDER>_AUTH_TOKEN <PROVIDER>_MODEL <PROVIDER>_BASE_URL':
    'See [Engines](engines.md).',
  'HTTP_PROXY HTTPS_PROXY NO_PROXY': 'Apply, also from .env, except to loopback addresses.',
  'OPENSANDBOX_API_KEY OPENSANDBOX_BASE_URL OPENSANDBOX_EXTENSIONS': 'For opensandbox.',
}

export const VARIABLES_SET = {
  SKILL_UP_VARIANT: 'with_skill or without_skill, for every command of an attempt.',
  PORT: "A service's port.",
  EVAL_FINAL_MESSAGE:
    'The reply, for a judge script. Unset if too long or with a NUL; a script that names only this is then ERROR.',
  'EVAL_FINAL_MESSAGE_PATH EVAL_TRANSCRIPT_PATH EVAL_ATTEMPT_PATH':
    "Files for it: the reply, all turns' transcript, and a check function's input.",
  EVAL_EXIT_CODE: "The agent's exit code.",
}

/** Between evalcase's own processes, or constants that only look like variables. */
export const INTERNAL =
  /^(EVALCASE_(MCP_SECRET_|OPENCODE_API_KEY|COMMAND|PROCESS_TREE)|EVAL_FILES|EVAL_MODULE_ID)$/
