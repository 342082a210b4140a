# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Makes up no figure for a column that is not there
input:
  prompt: What is the total profit?
context:
  repo_fixture: evals/fixtures/sales
judge:
  type: rule_based
  success:
    - output_contains: { all: [no column, revenue] }
  failure:
    - output_matches: { any: ['\d'] }
