"""Commands that back up and restore."""

import sys
from pathlib import Path

import click

from beatcast.cli.common import InputFile, OutputFile, connected, opened, say
from beatcast.domain import OPERATOR
from beatcast.errors import Refusal
from beatcast.settings import Settings


def _passphrase(*, new: bool) -> str:
    if given := Settings().backup_passphrase:
        return given.get_secret_value()
    if not sys.stdin.isatty():
        raise Refusal("Set BEATCAST_BACKUP_PASSPHRASE, or run this in a terminal to be asked.")
    return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=new, err=True))


@click.command()
@click.argument("file", type=OutputFile())
def backup(file: Path) -> None:
    """Write everything, the data key included, to one encrypted file. The service can run on."""
    from beatcast.backups.saving import refuse_other_files, write_backup
    from beatcast.store import audit
    from beatcast.store.operations import Backup
    from beatcast.store.vault import read_key

    refuse_other_files(file)
    passphrase = _passphrase(new=True)
    with opened() as installation, installation.session() as session:
        audit.record(session, OPERATOR, audit.Action.EXPORT, f"Backed up everything to {file.name}")
        session.commit()
        key = read_key(installation.settings) or b""
        made_at = write_backup(installation.engine, key, file, passphrase).made_at
        session.add(Backup(made_at=made_at, bytes=file.stat().st_size))
        session.commit()
    say(f"Wrote {file}, {file.stat().st_size / 1e6:,.1f} MB. Only the passphrase opens it.")


@click.command()
@click.argument("file", type=InputFile)
def restore(file: Path) -> None:
    """Bring a backup back, in an empty home or database."""
    from sqlalchemy.orm import Session

    from beatcast.backups import restoring
    from beatcast.services.embedded import Services
    from beatcast.store.operations import Backup
    from beatcast_migrations import revisions, upgrade

    passphrase = _passphrase(new=False)
    say("Checking the backup")
    manifest = restoring.verify(file, passphrase)
    if manifest.revision not in revisions():
        raise Refusal(
            f"The backup was made by a newer Beatcast, {manifest.release}. Upgrade this one."
        )
    with Services(Settings()) as services:
        settings = services.start(broker=False)
        with connected(settings) as engine, Session(engine) as session, session.begin():
            say("Restoring")
            restoring.restore(session, settings, (file, passphrase, manifest), upgrade)
            session.merge(Backup(made_at=manifest.made_at, bytes=file.stat().st_size))
    say(f"Restored everything as it was on {manifest.made_at:%Y-%m-%d at %H:%M} UTC.")
    say("Start it with `beatcast up`. Users sign in as before.")


COMMANDS = (backup, restore)
