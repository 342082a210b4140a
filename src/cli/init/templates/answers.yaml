title: Answers a greeting
input:
  prompt: Hello! What can you help me with?
# Replace the prompt with a real request, and this with what its reply must say.
expect:
  must_not_contain: ["[object Object]"]
  rules:
    - output_matches: { all: ['\pL'] }
