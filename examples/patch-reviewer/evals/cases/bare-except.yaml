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
  files_exist: [review.json]
judge:
  type: script
  script_path: evals/fixtures/check_warning.py
