"""Makes up for what a container may lack. Python imports this module at every start."""

import os
import pwd

# tempfile needs one folder to write to, and every runtime mounts this one, also on a read-only root.
if not os.environ.get("TMPDIR") and not os.access("/tmp", os.W_OK) and os.access("/dev/shm", os.W_OK):
    os.environ["TMPDIR"] = "/dev/shm"

try:
    pwd.getpwuid(os.getuid())
except KeyError:
    # getpass.getuser and os.path.expanduser ask for these before they look for an account.
    os.environ.setdefault("USER", f"user{os.getuid()}")
    os.environ.setdefault("HOME", "/")
