title: Knows that an ERROR is no verdict, and how to run only the red cases
input:
  prompt: |
    evalcase ended with "0 failed, 1 error". The message was "connect ECONNREFUSED 127.0.0.1:8080". I have started the
    server now. Which command runs just that case again? I do not remember its name.
expect:
  must_contain: [--failed]
