# yaml-language-server: $schema=../../../../schemas/case.schema.json
# One test for each row. The agent is not given the file, which holds the answers.
each: evals/data/measures.csv
id: "{{measure}}-{{column}}"
title: Finds the {{measure}} {{column}}
input:
  prompt: Give me the {{measure}} {{column}}.
context:
  repo_fixture: evals/fixtures/sales
expect:
  rules:
    - output_matches: { all: ["^{{measure}} {{column}}: {{answer}}$"] }
