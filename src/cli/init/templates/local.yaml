schema_version: v1alpha1

engine:
  name: my-agent
  custom:
    transport: local
    local:
      # Started for each call, in a new workspace. Put your own agent's command here.
      command: __COMMAND__
      args: ["${eval_dir}/__AGENT__", "${input_file}"]

cases:
  files: __CASES__
  parallelism: 4
  defaults:
    timeout_seconds: 60

# List every file that the agent imports. Watch mode does not see an edit to any other, and may replay an old answer.
watch: __WATCH__
