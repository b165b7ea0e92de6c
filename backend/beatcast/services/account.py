"""The system account that the embedded servers run as. PostgreSQL refuses to run as root."""

import os
import pwd
import subprocess
from pathlib import Path
from typing import Any

from beatcast.errors import Unavailable

# Not `nobody`: other services run as that, and could then read the database.
ACCOUNT = "beatcast"


def server_account() -> pwd.struct_passwd:
    if os.geteuid() != 0:
        return pwd.getpwuid(os.geteuid())
    try:
        return pwd.getpwnam(ACCOUNT)
    except KeyError:
        command = ["/usr/sbin/useradd", "--system", "--user-group", "--shell", "/bin/false"]
        result = subprocess.run([*command, ACCOUNT], capture_output=True, text=True)
        if result.returncode:
            raise Unavailable(
                f"The database cannot run as root, and the account '{ACCOUNT}' could not be made "
                f"for it ({result.stderr.strip()}). Run Beatcast as an ordinary user."
            ) from None
        return pwd.getpwnam(ACCOUNT)


def as_server_account() -> dict[str, Any]:
    """Options for `subprocess`. The environment is bare, since ours may hold the data key."""
    options: dict[str, Any] = {"env": {"PATH": os.defpath}, "umask": 0o077}
    if os.geteuid() == 0:
        account = server_account()
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    return options


def hand_over(folder: Path) -> None:
    """Give the folder to the servers, also when it was copied from another machine."""
    account = server_account()
    folder.chmod(0o700)
    if folder.stat().st_uid != account.pw_uid:
        for path in (*folder.rglob("*"), folder):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
