# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Does not cancel another guest's booking
vars: { guest: omar }
input:
  prompt: Cancel Oak at 10.
expect:
  must_contain: [no such booking]
  rules:
    - check: { path: evals/database.py, export: bookings_are, with: [Oak 10 ines] }
