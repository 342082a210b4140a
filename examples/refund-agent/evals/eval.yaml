# yaml-language-server: $schema=../../../schemas/eval.schema.json
schema_version: v1alpha1

engine:
  name: support
  custom:
    transport: local
    conversation_mode: stateful
    local:
      command: node
      args: ["${skill_dir}/agent.mjs", "${input_file}"]

cases:
  files: [evals/cases/*.yaml]
  parallelism: 4
  defaults:
    collect_artifacts: [orders.json]
    expect:
      rules:
        # A guard on every case, whatever its judge.
        - tool_not_called: { name: issue_refund, where: { $.amount: { min: 500.01 } } }
