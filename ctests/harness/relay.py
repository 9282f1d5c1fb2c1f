"""Fills the gaps of ibsim, from between it and the programs."""

from __future__ import annotations

import itertools
import selectors
import socket
import struct
import threading
from collections.abc import Callable

from .topology import noise

# ibsim's datagrams: control (magic, client, type, length, data), and a MAD behind its address.
CONTROL = struct.Struct("=4I64s")
CONNECT, SET_ISSM = 1, 9
ADDRESS = struct.Struct(">H2xH2xIII4xQ")  # dlid, slid, dqp, sqp, status, length
SIMULATED_COUNTERS = {0x01, 0x12, *range(0x15, 0x1E)}


class Relay:
    """Sits between programs and ibsim, and trims SA tables whose end would be garbage.

    For the LID `stands_in_for`, if a test sets it, it also answers what ibsim cannot: combined
    routes, filled multicast tables, congestion control, vendor class 0x0a and the rarer
    performance attributes. A Get returns what was Set, or else bytes derived from the request's
    header, so a wrong request shows in the program's output.

    A test may set `edit`, which changes in place each MAD that ibsim returns from a LID.
    """

    def __init__(self, simulator: str) -> None:
        self.simulator, self.name = simulator, f"{simulator}-relay"
        self.stands_in_for: int | None = None
        self.edit: Callable[[int, bytearray], None] = lambda lid, mad: None
        self.stored: dict[object, bytes] = {}
        self.slots: dict[int, tuple[socket.socket, socket.socket]] = {}
        self.control = self.bind(f"{self.name}:ctl")
        self.upstream = self.bind(f"{simulator}:ctl-relay")
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.control, selectors.EVENT_READ)
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    @staticmethod
    def bind(name: str) -> socket.socket:
        end = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        end.settimeout(5)
        end.bind(f"\0{name}\0")
        return end

    def close(self) -> None:
        self.upstream.sendto(b"", f"\0{self.name}:ctl\0")
        self.thread.join()
        self.selector.close()
        for end in self.control, self.upstream, *itertools.chain(*self.slots.values()):
            end.close()

    def serve(self) -> None:
        while True:
            key, _ = self.selector.select()[0]
            try:
                if key.fileobj is self.control:
                    message, sender = self.control.recvfrom(512)
                    if not message:
                        return
                    self.control.sendto(self.command(message), sender)
                else:
                    source, target, outbound = key.data
                    packet = source.recv(512)
                    if not outbound:
                        target.send(self.trim(packet))
                    elif answer := self.answer(packet):
                        source.send(answer)
                    else:
                        target.send(packet)
            except OSError:
                continue  # The program has gone.

    def command(self, message: bytes) -> bytes:
        _, _, kind, _, data = CONTROL.unpack(message)
        if kind == SET_ISSM:
            return message  # A server gets its requests without posing as a subnet manager.
        if kind != CONNECT:
            return self.ask(message)
        (pid,) = struct.unpack_from("=I", data)
        inner = self.bind(f"{self.simulator}:in{pid}")
        reply = self.ask(message)
        (slot,) = struct.unpack_from("=I", CONTROL.unpack(reply)[4])
        if slot in self.slots:
            stale, outer = self.slots[slot]
            self.selector.unregister(stale)
            self.selector.unregister(outer)
            stale.close()
        else:
            outer = self.bind(f"{self.name}:out{slot}")
        self.slots[slot] = inner, outer
        self.selector.register(inner, selectors.EVENT_READ, (inner, outer, False))
        self.selector.register(outer, selectors.EVENT_READ, (outer, inner, True))
        inner.connect(f"\0{self.simulator}:out{slot}\0")
        outer.connect(f"\0{self.name}:in{pid}\0")
        return reply

    def ask(self, message: bytes) -> bytes:
        self.upstream.sendto(message, f"\0{self.simulator}:ctl\0")
        return self.upstream.recv(512)

    def trim(self, packet: bytes) -> bytes:
        """End an SA table where libumad2sim stops copying, so that no record is made of heap."""
        *address, length = ADDRESS.unpack_from(packet)
        mad = bytearray(packet[ADDRESS.size :])
        self.edit(address[1], mad)
        is_table = (mad[1], mad[3]) == (0x03, 0x92)
        return ADDRESS.pack(*address, min(length, 224) if is_table else length) + mad

    def answer(self, packet: bytes) -> bytes | None:
        dlid, slid, dqp, sqp, _, _ = ADDRESS.unpack_from(packet)
        if dlid != self.stands_in_for:
            return None
        mad = bytearray(packet[ADDRESS.size :])
        group, method, attribute = mad[1], mad[3], int.from_bytes(mad[16:18], "big")
        if group == 0x81:
            start, end, route = 64, 128, mad[4:8] + mad[24:36] + mad[128 : 129 + mad[7]]
            mad[4] |= 0x80
        elif group == 0x01 and attribute == 0x1B:
            start, end, route = 64, 128, mad[24:32]
        elif group == 0x04 and attribute not in SIMULATED_COUNTERS:
            start, end, route = 64, 256, mad[65:66]
        elif group == 0x21:
            start, end, route = 32 if attribute == 0x13 else 64, 256, mad[24:32]
        elif group == 0x0A:
            start, end, route = 24, 160, bytearray()
        else:
            return None
        key = (dqp, bytes(mad[:3] + mad[16:24] + route))
        if method == 0x02:
            self.stored[key] = bytes(mad[start:end])
        mad[start:end] = self.stored.get(key) or noise((method, key), end - start)
        mad[3] = 0x81
        return ADDRESS.pack(slid, dlid, sqp, dqp, 0, len(mad)) + mad
