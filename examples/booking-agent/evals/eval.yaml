# yaml-language-server: $schema=../../../schemas/eval.schema.json
engine:
  name: front-desk
  custom:
    transport: module
    module: { path: agent.py, export: respond }

before_each: { path: evals/database.py, export: seed }

cases:
  files: [evals/cases/*.yaml]
  parallelism: 4
