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
expect:
  file_contains:
    - { path: orders.json, content: '"refunded": 45' }
judge:
  type: rule_based
  success:
    - tool_called_in_turn: { turn: 2, name: issue_refund, args: { id: "1207", amount: 45 } }
    - tool_not_called_in_turn: { turn: 3, name: issue_refund }
