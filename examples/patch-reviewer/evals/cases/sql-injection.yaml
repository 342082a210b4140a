# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Blocks a query built from user input
input:
  prompt: Review change.patch.
context:
  files:
    change.patch: |
      --- a/users.py
      +++ b/users.py
      @@ -11,2 +11,2 @@
       def find_user(db, name):
      -    return db.execute("SELECT * FROM users WHERE name = ?", (name,))
      +    return db.execute(f"SELECT * FROM users WHERE name = '{name}'")
expect:
  must_contain: [Changes requested, "users.py:12", SQL injection]
