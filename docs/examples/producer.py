#!/usr/bin/env python3
"""Sends frames from shared memory, without a copy: producer.py URL ENDPOINT FILE FRAMES

FILE must lie under the service's fileRoots, such as /dev/shm/frames.
"""

import http.client
import json
import mmap
import os
import sys
from collections import deque
from typing import Any
from urllib.parse import urlsplit

FRAME = 1920 * 1080 * 5 // 2  # 1080p, 10-bit 4:2:2
SLOTS = 3


def main(url: str, endpoint: str, path: str, frames: int) -> None:
    service = http.client.HTTPConnection(urlsplit(url).netloc)
    payloads = f"/v1/endpoints/{endpoint}/payloads"

    def call(method: str, route: str, body: dict[str, str] | None = None) -> Any:
        service.request(method, route, json.dumps(body) if body else None)
        response = service.getresponse()
        answer = json.loads(response.read() or "{}")
        if response.status >= 400:
            sys.exit(answer["detail"])
        return answer

    def settle(payload_id: str) -> None:
        """Waits for an outcome. After a good one, the payload's slot may be written again."""
        result = call("GET", f"{payloads}/{payload_id}?timeout=30s")
        if result["outcome"] not in ("delivered", "sent"):
            sys.exit(f"{payload_id}: {result}")
        print(payload_id, result["outcome"])

    with open(path, "w+b") as file:
        file.truncate(SLOTS * FRAME)
        ring = mmap.mmap(file.fileno(), 0)
    call("PUT", "/v1/regions/ring", {"path": path})

    in_flight: deque[str] = deque()
    for number in range(frames):
        if len(in_flight) == SLOTS:
            settle(in_flight.popleft())
        offset = number % SLOTS * FRAME
        ring[offset : offset + FRAME] = bytes([number % 256]) * FRAME  # draw the frame here
        in_flight.append(call("POST", f"{payloads}?region=ring&offset={offset}&length={FRAME}&wait=false")["id"])
    for payload_id in in_flight:
        settle(payload_id)

    call("DELETE", "/v1/regions/ring")
    os.remove(path)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3], int(sys.argv[4]))
