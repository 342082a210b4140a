skip: write a real request and its checks, then delete this line
input:
  prompt: A request that the skill is meant for.
expect:
  must_contain: [words that only a good answer has]
