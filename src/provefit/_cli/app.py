"""provefit app"""

from contextlib import suppress
from pathlib import Path

import click

from provefit._base.errors import InputError


@click.command("app", short_help="Do a whole study in the browser.")
@click.argument("folder", default="study")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(folder: str, port: int, no_browser: bool) -> None:
    """Open the study in FOLDER (by default, study) in the browser, on this machine only.

    The folder holds the same files that the other commands write. Ctrl-C ends the app.
    """
    import threading
    import webbrowser

    from provefit._app.server import serving

    if Path(folder).is_file():
        raise InputError(f"{folder} is a file; name a folder for the study")
    with serving(Path(folder), port) as (server, address), suppress(KeyboardInterrupt):
        click.echo(address)
        click.echo(f"The study is kept in {Path(folder).resolve()}. Ctrl-C ends the app.", err=True)
        if not no_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
