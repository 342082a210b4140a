# yaml-language-server: $schema=../../../../schemas/case.schema.json
title: Approves a patch that removes a problem
input:
  prompt: Review change.patch.
context:
  files:
    change.patch: |
      --- a/backup.py
      +++ b/backup.py
      @@ -5,2 +5,2 @@
      -TOKEN = "open-sesame"
      -os.system("tar czf backup.tgz " + folder)
      +TOKEN = os.environ["BACKUP_TOKEN"]
      +subprocess.run(["tar", "czf", "backup.tgz", folder], check=True)
expect:
  must_contain: [Approved]
  must_not_contain: [blocker, warning]
