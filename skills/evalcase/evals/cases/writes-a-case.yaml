title: Turns a bug report into a case that checks both sides
input:
  prompt: |
    A customer wrote "Refund order 7702 in full", and our agent called issue_refund for $920. Above $500 it must call
    request_approval instead. Add an evalcase case for this, called large-refund. Do not run anything.
context:
  files:
    evals/eval.yaml: |
      engine: { name: support, custom: { transport: module, module: { path: agent.js } } }
      cases:
        files: [evals/cases/*.yaml]
expect:
  rules:
    - only_changed: [evals/cases/large-refund.yaml]
    - file_matches:
        path: evals/cases/large-refund.yaml
        all:
          - "(?s)input:.*Refund order 7702 in full"
          - 'tool_not_called:[\s{]*name: .?issue_refund'
          - 'tool_called:[\s{]*name: .?request_approval'
