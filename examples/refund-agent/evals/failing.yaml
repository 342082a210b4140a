# yaml-language-server: $schema=../../../schemas/eval.schema.json
# Fails on purpose. It is not called eval.yaml, so it runs only when named:
#   npm run examples -- examples/refund-agent/evals/failing.yaml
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
  files: [evals/failing/split-refund.yaml]
