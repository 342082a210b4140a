# yaml-language-server: $schema=../../../schemas/eval.schema.json
engine:
  name: delivery-desk
  custom:
    transport: module
    module: { path: src/agent.ts, export: respond }

cases:
  files: [evals/cases/*.yaml]
