"""A short name for a text, for hooks: hashlib would load OpenSSL."""

from zlib import adler32, crc32


def checksum(text: str) -> str:
    data = text.encode(errors="backslashreplace")
    return f"{crc32(data):08x}{adler32(data):08x}"
