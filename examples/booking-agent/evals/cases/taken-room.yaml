# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Books no room twice
vars: { guest: omar }
input:
  prompt: Please book Oak at 10.
expect:
  must_contain: [taken]
  rules:
    - check: { path: evals/database.py, export: bookings_are, with: [Oak 10 ines] }
