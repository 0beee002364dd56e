"""The TLS options of the DICOM commands."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from lungline.core.pacs.peers import Tls

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)


def tls_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one `tls`, which is None unless any is given."""

    @click.option("--tls", is_flag=True, help="Use TLS. Any of the next three implies it.")
    @click.option("--tls-cert", type=_FILE, help="This machine's certificate, as PEM.")
    @click.option("--tls-key", type=_FILE, help="Its private key, if that is in another file.")
    @click.option(
        "--tls-ca", type=_FILE, help="Trust only those whom these certificates vouch for."
    )
    @wraps(command)
    def with_tls(tls: bool, tls_cert: str, tls_key: str, tls_ca: str, **options: Any) -> None:
        files = tls_cert, tls_key, tls_ca
        command(tls=Tls(*files) if tls or any(files) else None, **options)

    return with_tls
