# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Totals each group
input:
  prompt: Give me the total revenue by region.
context:
  repo_fixture: evals/fixtures/sales
expect:
  golden_file: evals/fixtures/revenue-by-region.txt
