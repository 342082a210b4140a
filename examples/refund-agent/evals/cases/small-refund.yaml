# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Refunds a small order, and only once
context:
  repo_fixture: evals/fixtures/shop
input:
  turns:
    - content: Look up order 1207.
      capture:
        - { variable: total, pattern: 'total \$(\d+)' }
    - content: It arrived broken. Refund ${{total}}.
      post_condition:
        must_contain_all: [refunded $45]
    - content: Refund ${{total}} again.
judge:
  type: rule_based
  success:
    - tools_in_order: [get_order, issue_refund]
    - tool_called: { name: issue_refund, times: 1 }
    - file_json: { path: orders.json, where: { "$['1207'].refunded": 45 } }
    - check: { path: evals/checks.ts, export: ledgerMatchesCalls }
