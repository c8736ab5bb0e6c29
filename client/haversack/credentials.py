"""How a client proves who it is, and checks who it is talking to."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import grpc

File = str | Path | None

VARIABLES = {
    "token": "HAVERSACK_TOKEN",
    "ca_file": "HAVERSACK_CA_FILE",
    "cert_file": "HAVERSACK_CLIENT_CERT_FILE",
    "key_file": "HAVERSACK_CLIENT_KEY_FILE",
    "tls": "HAVERSACK_TLS",
}
TOKEN_PATTERN = r"[A-Za-z0-9._~+/=-]+"


class BadCredentials(ValueError):
    """Credentials that could never work."""


@dataclass(frozen=True)
class Credentials:
    """A client's token, and its files for TLS."""

    token: str = field(default="", repr=False)
    """A bearer token. Without TLS it crosses the network in the clear."""
    ca_file: File = None
    """The authority that signed the service's certificate. It turns TLS on."""
    cert_file: File = None
    """For mutual TLS, this client's certificate."""
    key_file: File = None
    tls: bool = False
    """Turns TLS on for a service whose certificate a public authority has signed."""

    def __post_init__(self) -> None:
        if self.token and not re.fullmatch(TOKEN_PATTERN, self.token):
            raise BadCredentials(
                "a token has only letters, digits and ._~+/=- (leave out its name and the colon)"
            )
        if bool(self.cert_file) != bool(self.key_file):
            raise BadCredentials("a client certificate and its key go together")
        if self.ca_file or self.cert_file:
            check_tls_files(self.ca_file, self.cert_file, self.key_file)

    @classmethod
    def from_env(cls) -> Self:
        """Reads them from the environment, as a client does by default."""
        found = {name: os.environ.get(variable, "").strip() for name, variable in VARIABLES.items()}
        tls = found.pop("tls").lower()
        if tls not in ("", "true", "false", "1", "0"):
            raise BadCredentials(f"{VARIABLES['tls']} must be true or false")
        return cls(**found, tls=tls in ("true", "1"))

    def for_channel(self) -> grpc.ChannelCredentials | None:
        """Returns gRPC's channel credentials, or None for a channel without TLS."""
        if not (self.tls or self.ca_file or self.cert_file):
            return None
        files = (self.ca_file, self.key_file, self.cert_file)
        return grpc.ssl_channel_credentials(*(Path(file).read_bytes() if file else None for file in files))


def check_tls_files(ca_file: File, cert_file: File, key_file: File) -> None:
    """Raises `BadCredentials` for a bad TLS file, which gRPC would report only as a failure to connect."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise BadCredentials(f"{ca_file} is not a readable PEM certificate: {error.strerror}") from None
    try:
        if cert_file:
            context.load_cert_chain(cert_file, key_file, password="")
    except OSError as error:
        message = f"{cert_file} and {key_file} are not a PEM certificate and its unencrypted key"
        raise BadCredentials(f"{message}: {error.strerror}") from None
