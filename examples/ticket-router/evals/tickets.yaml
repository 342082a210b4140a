id: ticket
each: evals/tickets.csv
title: "{{text}}"
tags: ["{{priority}}"]
# A known mistake does not fail the run, but it does count against accuracy and recall.
known_failure: "{{known_mistake}}"
input: { prompt: "{{text}}" }
expect:
  rules:
    - label: { is: "{{team}}", from: $.team }
    - check: { path: evals/checks.ts, export: confidence }
