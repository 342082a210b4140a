schema_version: v1alpha1

engine:
  name: my-agent
  custom:
    transport: http
    # Started before the first case, with a free port in PORT. Delete this block for an agent that is already running.
    service:
      command: __COMMAND__
      args: ["${eval_dir}/__AGENT__"]
      ready_url: http://127.0.0.1:${service_port}/health
    http:
      url: http://127.0.0.1:${service_port}/run

cases:
  files: __CASES__
  parallelism: 4
  defaults:
    timeout_seconds: 60

# List every file that the agent imports. Watch mode does not see an edit to any other, and may replay an old answer.
watch: __WATCH__
