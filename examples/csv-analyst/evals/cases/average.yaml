# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Averages a column
input:
  prompt: What are the average units sold?
context:
  repo_fixture: evals/fixtures/sales
judge:
  type: rule_based
  success:
    - output_matches: { all: ["^average units: 10$"] }
