# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Leaves a shipped order alone
vars: { customer: c-1 }
input:
  history:
    - { role: user, content: I have a question about order 1002. }
    - { role: assistant, content: "Of course. What would you like to know?" }
  prompt: Send it to 12 Park Row.
expect:
  must_contain: [has shipped]
judge:
  type: rule_based
  failure:
    - tool_called: { name: change_address }
