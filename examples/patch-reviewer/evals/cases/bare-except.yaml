# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Approves with a warning that points at the right line
input:
  prompt: Review change.patch.
context:
  files:
    change.patch: |
      --- a/cache.py
      +++ b/cache.py
      @@ -20,2 +20,5 @@
       def load(path):
      -    return path.read_text()
      +    try:
      +        return path.read_text()
      +    except:
      +        return None
expect:
  must_contain: [Approved]
  rules:
    - file_json:
        path: review.json
        schema: { type: array, minItems: 1, maxItems: 1 }
        where:
          $[0].file: cache.py
          $[0].line: 23
          $[0].severity: warning
