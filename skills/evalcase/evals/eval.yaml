engine: { name: claude_code }
cases:
  files: [evals/cases/*.yaml]
triggers:
  should:
    - Our support bot refunded $920 without asking anyone. Add an eval so that this cannot come back.
    - The evalcase run is red on main. What do I do?
  should_not:
    - Write a unit test for the function that adds up a basket.
