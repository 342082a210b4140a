export const ENVIRONMENT_KEYS = {
  environment: 'Where commands run.',
  'environment.type':
    'none (default): on this machine. sandbox: here, confined by the system. docker, opensandbox: in a new container for each attempt.',
  'environment.env': 'Variables for setup steps, the agent and judge scripts. Values are not templates.',
  'environment.agent_home':
    "By default a CLI has your login, but not your own skills, settings and instructions. user gives it those too. temporary gives an attempt's commands an empty home, with no login.",
  setup_steps: "Commands to run in each attempt's empty workspace.",
  run: 'Shell text, for bash where there is one, else sh.',
  'environment.image': 'docker, opensandbox: the image. It needs sh, and for opensandbox tar.',
  'environment.sandbox_template': 'opensandbox: the image, when image is not set.',
  'environment.workspace_mount':
    'docker, opensandbox: the absolute path of the workspace inside. Files are copied, not mounted. Default: /workspace.',
  'environment.entrypoint':
    'docker, opensandbox: the command that keeps the container running. Default: sleep infinity, or tail -F /dev/null.',
  'environment.network_policy':
    'deny_all: no network. allow_declared: only allowed_egress (not for docker). Without it, a container reaches every host.',
  'environment.allowed_egress':
    "Hosts that commands may reach, such as *.example.com. In a sandbox they are added to the model's endpoint.",
  'environment.kwargs':
    'opensandbox: base_url (else OPENSANDBOX_BASE_URL), extensions (else OPENSANDBOX_EXTENSIONS), request_timeout_seconds (30).',
  'environment.metadata': 'opensandbox: labels for the sandbox.',
  'environment.use_server_proxy': 'opensandbox: reach the sandbox through the server. Default: false.',
  'environment.ready_timeout_seconds': 'opensandbox: how long a sandbox may take to start. Default: 30.',
  'environment.sandbox_timeout_seconds':
    'opensandbox: a fixed lifetime for a sandbox. By default it is renewed while its attempt runs.',
  'environment.cleanup_sessions':
    'Has no effect. agent_home: temporary, or any isolation, leaves no sessions.',
}
