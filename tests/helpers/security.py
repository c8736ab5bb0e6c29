"""Certificates made for one test, and the Redis user that the manual recommends."""

import re

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from tests.helpers.paths import ROOT

SECURITY_DOC = ROOT / "docs" / "security.md"


class Authority:
    def __init__(self, folder, *more_names):
        folder.mkdir()
        ca = trustme.CA()
        leaf = ca.issue_cert("127.0.0.1", *more_names)
        self.ca, self.cert, self.key = (folder / name for name in ("ca.pem", "cert.pem", "key.pem"))
        for blob, path in (
            (ca.cert_pem, self.ca),
            (leaf.cert_chain_pems[0], self.cert),
            (leaf.private_key_pem, self.key),
        ):
            blob.write_to_path(path)

    def pkcs12(self):
        """Writes the certificate and its key as one file, with the password "secret"."""
        key = serialization.load_pem_private_key(self.key.read_bytes(), None)
        certificate = x509.load_pem_x509_certificate(self.cert.read_bytes())
        cipher = serialization.BestAvailableEncryption(b"secret")
        path = self.cert.with_suffix(".pfx")
        path.write_bytes(pkcs12.serialize_key_and_certificates(None, key, certificate, None, cipher))
        return path


def documented_acl_user(password):
    (line,) = re.findall(r"^user haversack .*$", SECURITY_DOC.read_text(), re.MULTILINE)
    return line.replace("PASSWORD", password)
