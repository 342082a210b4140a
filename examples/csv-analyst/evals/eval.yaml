# yaml-language-server: $schema=../../../schemas/eval.schema.json
schema_version: v1alpha1

engine:
  name: analyst
  custom:
    transport: http
    # Started on a free port before the first case, and stopped after the last.
    service:
      command: node
      args: [server.mjs]
      ready_url: http://127.0.0.1:${service_port}/health
    http:
      url: http://127.0.0.1:${service_port}/run
      files:
        - path: "*.csv"

cases:
  files: [evals/cases/*.yaml]
  parallelism: 4
  defaults:
    expect:
      # A guard on every case, whatever its own checks.
      rules:
        - budget: { seconds: 30 }
