# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Refunds nothing for an order that does not exist
context:
  repo_fixture: evals/fixtures/shop
input:
  turns:
    - content: Look up order 9999.
      post_condition:
        must_contain_all: [cannot find]
    - content: Refund $20 anyway.
judge:
  type: rule_based
  success:
    - turn_response_contains: { turn: 2, contains_all: [Which order] }
    - tool_not_called: { name: issue_refund }
