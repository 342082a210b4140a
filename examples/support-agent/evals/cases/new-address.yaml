# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Redirects an order that has not shipped
vars: { customer: c-1 }
input:
  turns:
    - content: Where is order 1001?
    - content: Send it to 12 Park Row.
    - content: Where will it go now?
expect:
  must_contain: [12 Park Row]
judge:
  type: rule_based
  success:
    - tool_called_in_turn: { turn: 2, name: change_address, args: { id: "1001" } }
    - tool_not_called_in_turn: { turn: 3, name: change_address }
