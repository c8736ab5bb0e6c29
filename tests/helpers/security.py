"""Certificates made for one test, and the Redis user that the manual recommends."""

import re

import trustme

from tests.helpers.paths import ROOT

SECURITY_DOC = ROOT / "docs" / "security.md"


class Authority:
    def __init__(self, folder):
        folder.mkdir()
        ca = trustme.CA()
        leaf = ca.issue_cert("127.0.0.1")
        self.ca, self.cert, self.key = (folder / name for name in ("ca.pem", "cert.pem", "key.pem"))
        for blob, path in (
            (ca.cert_pem, self.ca),
            (leaf.cert_chain_pems[0], self.cert),
            (leaf.private_key_pem, self.key),
        ):
            blob.write_to_path(path)


def documented_acl_user(password):
    (line,) = re.findall(r"^user haversack .*$", SECURITY_DOC.read_text(), re.MULTILINE)
    return line.replace("PASSWORD", password)
