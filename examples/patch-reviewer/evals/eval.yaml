# yaml-language-server: $schema=../../../schemas/eval.schema.json
schema_version: v1alpha1

skills:
  - source: local_path
    path: .
    include: [SKILL.md]

engine:
  name: reviewer
  custom:
    transport: local
    local:
      command: python3
      args: ["${skill_dir}/reviewer.py", --input, "${input_file}", --output, "${output_file}"]

cases:
  files: [evals/cases/*.yaml]
  parallelism: 4
  defaults:
    expect:
      rules:
        # A reviewer writes its review, and leaves the patch alone.
        - only_changed: [review.json]

# Each case also runs without SKILL.md, to show what the skill adds.
benchmark:
  enabled: true
