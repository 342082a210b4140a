title: Adds two numbers
input:
  prompt: What is 19 plus 23?
expect:
  must_contain: ["42"]
