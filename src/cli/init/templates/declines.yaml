title: Makes up no answer to another question
input:
  prompt: What is the weather like?
judge:
  type: rule_based
  success:
    - output_contains: { any: [only add, cannot] }
  failure:
    - output_matches: { any: ['\d'] }
