# yaml-language-server: $schema=../../../schemas/eval.schema.json
name: ticket-router
engine:
  name: router
  custom:
    transport: module
    module: { path: router.ts }
gate:
  limits:
    recall.fraud: { min: 0.85 }
    confidence: { min: 0.7 }
    pass_rate.urgent: { min: 1 }
cases:
  files: [evals/tickets.yaml]
