#!/usr/bin/env python3
"""Reads a receiver's 4:2:2 frames into NumPy, each with its timestamp.

Usage: frames.py http://127.0.0.1:8080/v1/receivers/monitor STREAM COUNT
"""

import itertools
import json
import re
import sys
import urllib.request
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

Frame = npt.NDArray[np.uint16]


def unpack(payload: bytes, config: str) -> Frame:
    """Gives [row, column, 0] for Cb and Cr in turn, and [row, column, 1] for luma."""
    settings = dict(re.findall(r"([\w-]+)=([^;]*)", config))
    if settings["sampling"] not in ("YCbCr-4:2:2", "YCbCr422") or settings["depth"] not in ("8", "10"):
        raise ValueError(f"this reads 4:2:2 at 8 or 10 bits, and the stream is {config}")
    values = np.frombuffer(payload, np.uint8).astype(np.uint16)
    if settings["depth"] == "10":
        a, b, c, d, e = values.reshape(-1, 5).T
        values = np.stack([a << 2 | b >> 6, b << 4 | c >> 4, c << 6 | d >> 2, d << 8 | e], axis=1) & 0x3FF
    return values.reshape(int(settings["height"]), int(settings["width"]), 2)


def frames(receiver: str, stream: int) -> Iterator[tuple[str, Frame]]:
    """Misses none: while the caller is busy, the sender waits."""
    with urllib.request.urlopen(f"{receiver}/stream?stream={stream}&format=records&lossless=true") as body:
        config = ""
        while line := body.readline():
            record = json.loads(line)
            config = record.get("config", config)
            yield record["timestamp"], unpack(body.read(record["bytes"]), config)


if __name__ == "__main__":
    for timestamp, frame in itertools.islice(frames(sys.argv[1], int(sys.argv[2])), int(sys.argv[3])):
        print(timestamp, frame.shape, "mean luma", frame[:, :, 1].mean())
