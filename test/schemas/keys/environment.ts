export const ENVIRONMENT_KEYS = {
  environment: 'Where commands run, and how each workspace is prepared.',
  'environment.type': 'none (default) runs on this machine. The others run only with --environment none.',
  'environment.env': 'Variables for setup steps, the agent and judge scripts. Values are not templates.',
  setup_steps: 'Shell commands that run in the empty workspace of each attempt.',
  run: 'Shell text.',
  ...Object.fromEntries(
    `image workspace_mount entrypoint kwargs metadata network_policy allowed_egress sandbox_template
     use_server_proxy ready_timeout_seconds sandbox_timeout_seconds cleanup_sessions`
      .split(/\s+/)
      .map((key) => [
        `environment.${key}`,
        'For docker and opensandbox. evalcase loads it and does not use it.',
      ]),
  ),
}
