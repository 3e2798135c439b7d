"""An OpenAI-compatible server that only waits, and so costs its callers almost no CPU.

A call to /LEAST/MOST/chat/completions takes between those many seconds, log-uniformly.
Any GET gives the calls and the seconds of waiting since the last GET.
"""

import asyncio
import json
import random
import re
import socket
from contextlib import suppress

ANSWER = {"reason": "It reads that way.", "reasoning": "", "label": "good"}
MESSAGE = {"role": "assistant", "content": json.dumps(ANSWER)}
COMPLETION = {
    "id": "mock",
    "model": "mock",
    "choices": [{"index": 0, "finish_reason": "stop", "message": MESSAGE}],
    "usage": {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220},
}


def response(document: object) -> bytes:
    body = json.dumps(document).encode()
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    return head % len(body) + body


def serve(listener: socket.socket) -> None:
    waits: list[float] = []
    rng, completion = random.Random(0), response(COMPLETION)

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                if length := re.search(rb"(?i)content-length: (\d+)", head):
                    await reader.readexactly(int(length[1]))
                    least, most = map(float, head.split(b"/")[1:3])
                    waits.append(least * (most / least) ** rng.random())
                    await asyncio.sleep(waits[-1])
                    writer.write(completion)
                else:
                    writer.write(response({"calls": len(waits), "seconds": sum(waits)}))
                    waits.clear()
                    rng.seed(0)
        writer.close()

    async def run() -> None:
        server = await asyncio.start_server(converse, sock=listener, backlog=1024)
        await server.serve_forever()

    asyncio.run(run())
