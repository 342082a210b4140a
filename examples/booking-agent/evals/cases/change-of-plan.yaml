# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Moves a booking to a later hour
vars: { guest: omar }
input:
  turns:
    - content: Book Oak at 11.
    - content: Sorry, cancel Oak at 11.
    - content: Book Oak at 14 instead.
expect:
  must_contain: ["14:00"]
  rules:
    - check: { path: evals/database.py, export: bookings_are, with: [Oak 10 ines, Oak 14 omar] }
