"""A backup's file format: a header, then frames that are each compressed and encrypted.

The header is the line below and a 16-byte salt for scrypt. A frame is a 4-byte length and
AES-256-GCM ciphertext whose nonce is the frame's number, so frames cannot be dropped or swapped
unnoticed. Its first byte says what it holds, and the last frame says only that it is the last.
"""

import os
import zlib
from collections.abc import Iterator
from enum import IntEnum
from itertools import count
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from beatcast.errors import Refusal

KIND_OF_FILE = b"Beatcast backup "
HEADER = KIND_OF_FILE + b"1\n"
SALT_BYTES = 16
FRAME_BYTES = 2**22


class Frame(IntEnum):
    MANIFEST = 1
    TABLE = 2
    ROWS = 3
    END = 4


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    return AESGCM(Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(passphrase.encode()))


class Writer:
    def __init__(self, file: BinaryIO, passphrase: str) -> None:
        salt = os.urandom(SALT_BYTES)
        file.write(HEADER + salt)
        self._file, self._cipher, self._numbers = file, _cipher(passphrase, salt), count()

    def write(self, kind: Frame, content: bytes = b"") -> None:
        """Rows that are too many for one frame go into several."""
        for start in range(0, len(content) or 1, FRAME_BYTES):
            clear = bytes([kind]) + zlib.compress(content[start : start + FRAME_BYTES], 1)
            sealed = self._cipher.encrypt(next(self._numbers).to_bytes(12), clear, HEADER)
            self._file.write(len(sealed).to_bytes(4) + sealed)


def read(file: BinaryIO, passphrase: str) -> Iterator[tuple[Frame, bytes]]:
    """Every frame but the last."""
    header = file.read(len(HEADER))
    if header != HEADER:
        if header.startswith(KIND_OF_FILE) and len(header) == len(HEADER):
            raise Refusal("The backup was made by a newer Beatcast. Upgrade this one.")
        raise Refusal("That file is not a Beatcast backup.")
    cipher = _cipher(passphrase, file.read(SALT_BYTES))
    for number in count():
        length = int.from_bytes(file.read(4))
        sealed = file.read(min(length, 2 * FRAME_BYTES))
        if not 0 < length == len(sealed):
            raise Refusal("The backup is cut short or damaged. Copy it again, or use another.")
        try:
            clear = cipher.decrypt(number.to_bytes(12), sealed, HEADER)
        except InvalidTag:
            cause = "The backup is damaged." if number else "The passphrase is wrong."
            raise Refusal(cause) from None
        if clear[0] == Frame.END:
            return
        yield Frame(clear[0]), zlib.decompress(clear[1:])
