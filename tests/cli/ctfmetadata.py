"""Renders the description of a trace as LTTng does: in CTF 1.8 (TSDL) or CTF 2 (JSON)."""

import json
import struct
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

EPOCH_S = 1_700_000_000  # The clock's offset.

# A field's kind is a code of the struct module, or one of these.
STRING, STRUCT, ARRAY = "string", "struct", "array"


@dataclass
class EventClass:
    name: str
    id: int
    channel: int
    fields: dict[str, str]  # Name to kind.


@dataclass
class Description:
    hostname: str
    uuid: UUID
    header: str  # "compact" or "large".
    classes: dict[str, EventClass] = field(default_factory=dict)

    def channels(self) -> list[int]:
        return sorted({0} | {event.channel for event in self.classes.values()})

    def header_bits(self) -> tuple[int, int]:
        """The widths of an event's id and timestamp."""
        return (5, 27) if self.header == "compact" else (16, 32)


def _tsdl_integer(code: str, encoding: str = "none") -> str:
    return (
        f"integer {{ size = {struct.calcsize(code) * 8}; align = 8; "
        f"signed = {int(code.islower())}; encoding = {encoding}; base = 10; }}"
    )


def _tsdl_field(name: str, kind: str) -> str:
    if kind == STRING:
        return f"\t\tstring _{name};\n"
    if kind in (STRUCT, ARRAY):
        element = _tsdl_integer("B", "UTF8") if kind == STRUCT else _tsdl_integer("Q")
        return _tsdl_field(f"_{name}_length", "I") + f"\t\t{element} _{name}[ __{name}_length ];\n"
    if kind in "fd":
        digits = "exp_dig = 8; mant_dig = 24" if kind == "f" else "exp_dig = 11; mant_dig = 53"
        return f"\t\tfloating_point {{ {digits}; align = 8; }} _{name};\n"
    return f"\t\t{_tsdl_integer(kind)} _{name};\n"


def tsdl(description: Description) -> str:
    id_bits, time_bits = description.header_bits()
    extended = (1 << id_bits) - 1
    text = "/* CTF 1.8 */\n\n"
    for bits in sorted({8, 32, 64, id_bits}):
        text += (
            f"typealias integer {{ size = {bits}; align = {1 if bits % 8 else 8}; "
            f"signed = false; }} := uint{bits}_t;\n"
        )
    text += f"""
trace {{
	major = 1;
	minor = 8;
	uuid = "{description.uuid}";
	byte_order = le;
	packet.header := struct {{
		uint32_t magic;
		uint8_t  uuid[16];
		uint32_t stream_id;
		uint64_t stream_instance_id;
	}};
}};

env {{
	domain = "ust";
	tracer_name = "lttng-ust";
	tracer_major = 2;
	tracer_minor = 13;
	hostname = {json.dumps(description.hostname, ensure_ascii=False)};
}};

clock {{
	name = "monotonic";
	freq = 1000000000; /* Frequency, in Hz */
	offset = {EPOCH_S * 10**9};
}};
"""
    for bits in (time_bits, 64):
        text += f"""
typealias integer {{
	size = {bits}; align = {1 if bits % 8 else 8}; signed = false;
	map = clock.monotonic.value;
}} := uint{bits}_clock_monotonic_t;
"""
    text += f"""
struct packet_context {{
	uint64_clock_monotonic_t timestamp_begin;
	uint64_clock_monotonic_t timestamp_end;
	uint64_t content_size;
	uint64_t packet_size;
	uint64_t packet_seq_num;
	uint64_t events_discarded;
	uint32_t cpu_id;
}};

struct event_header {{
	enum : uint{id_bits}_t {{ compact = 0 ... {extended - 1}, extended = {extended} }} id;
	variant <id> {{
		struct {{
			uint{time_bits}_clock_monotonic_t timestamp;
		}} compact;
		struct {{
			uint32_t id;
			uint64_clock_monotonic_t timestamp;
		}} extended;
	}} v;
}} align(8);
"""
    for channel in description.channels():
        text += f"""
stream {{
	id = {channel};
	event.header := struct event_header;
	packet.context := struct packet_context;
	event.context := struct {{
{_tsdl_field("vpid", "i")}{_tsdl_field("vtid", "i")}	}};
}};
"""
    for event in description.classes.values():
        fields = "".join(_tsdl_field(name, kind) for name, kind in event.fields.items())
        text += f"""
event {{
	name = "{event.name}";
	id = {event.id};
	stream_id = {event.channel};
	loglevel = 13;
	fields := struct {{
{fields}	}};
}};
"""
    return text


Json = dict[str, Any]


def _number(bits: int, *roles: str, kind: str = "unsigned-integer") -> Json:
    number: Json = {
        "type": f"fixed-length-{kind}",
        "length": bits,
        "alignment": 1 if bits % 8 else 8,
        "byte-order": "little-endian",
    }
    return number | {"roles": list(roles)} if roles else number


def _structure(members: dict[str, Json]) -> Json:
    classes = [{"name": name, "field-class": member} for name, member in members.items()]
    return {"type": "structure", "member-classes": classes}


def _json_fields(fields: dict[str, str]) -> Json:
    members: dict[str, Json] = {}
    for name, kind in fields.items():
        if kind == STRING:
            members[name] = {"type": "null-terminated-string"}
        elif kind in (STRUCT, ARRAY):
            length = f"_{name}_length"
            members[length] = _number(32)
            members[name] = {
                "length-field-location": {"origin": "event-record-payload", "path": [length]}
            } | (
                {"type": "dynamic-length-blob"}
                if kind == STRUCT
                else {"type": "dynamic-length-array", "element-field-class": _number(64)}
            )
        else:
            integer = "signed-integer" if kind.islower() else "unsigned-integer"
            members[name] = _number(
                struct.calcsize(kind) * 8, kind="floating-point-number" if kind in "fd" else integer
            )
    return _structure(members)


def _json_event_header(description: Description) -> Json:
    id_bits, time_bits = description.header_bits()
    extended = (1 << id_bits) - 1
    class_id, timestamp = "event-record-class-id", "default-clock-timestamp"
    short = _structure({"timestamp": _number(time_bits, timestamp)})
    long = _structure({"id": _number(32, class_id), "timestamp": _number(64, timestamp)})
    variant = {
        "type": "variant",
        "selector-field-location": {"origin": "event-record-header", "path": ["id"]},
        "options": [
            {"name": "compact", "selector-field-ranges": [[0, extended - 1]], "field-class": short},
            {"name": "extended", "selector-field-ranges": [[extended] * 2], "field-class": long},
        ],
    }
    return _structure({"id": _number(id_bits, class_id), "v": variant}) | {"minimum-alignment": 8}


def ctf2(description: Description) -> str:
    packet_header = {
        "magic": _number(32, "packet-magic-number"),
        "uuid": {"type": "static-length-blob", "length": 16, "roles": ["metadata-stream-uuid"]},
        "stream_id": _number(32, "data-stream-class-id"),
        "stream_instance_id": _number(64, "data-stream-id"),
    }
    packet_context = {
        "timestamp_begin": _number(64, "default-clock-timestamp"),
        "timestamp_end": _number(64, "packet-end-default-clock-timestamp"),
        "content_size": _number(64, "packet-content-length"),
        "packet_size": _number(64, "packet-total-length"),
        "packet_seq_num": _number(64, "packet-sequence-number"),
        "events_discarded": _number(64, "discarded-event-record-counter-snapshot"),
        "cpu_id": _number(32),
    }
    fragments: list[Json] = [
        {"type": "preamble", "version": 2, "uuid": list(description.uuid.bytes)},
        {
            "type": "trace-class",
            "environment": {"hostname": description.hostname, "tracer_name": "lttng-ust"},
            "packet-header-field-class": _structure(packet_header),
        },
        {
            "type": "clock-class",
            "id": "monotonic",
            "frequency": 10**9,
            "origin": "unix-epoch",
            "offset-from-origin": {"seconds": EPOCH_S, "cycles": 0},
        },
    ]
    fragments += [
        {
            "type": "data-stream-class",
            "id": channel,
            "default-clock-class-id": "monotonic",
            "packet-context-field-class": _structure(packet_context),
            "event-record-header-field-class": _json_event_header(description),
            "event-record-common-context-field-class": _json_fields({"vpid": "i", "vtid": "i"}),
        }
        for channel in description.channels()
    ]
    fragments += [
        {
            "type": "event-record-class",
            "id": event.id,
            "data-stream-class-id": event.channel,
            "name": event.name,
            "payload-field-class": _json_fields(event.fields),
        }
        for event in description.classes.values()
    ]
    return "".join(f"\x1e{json.dumps(fragment, indent=2)}\n" for fragment in fragments)


def packetize(text: bytes, uuid: UUID, ctf: int) -> bytes:
    """Puts metadata in packets of 4 KiB."""
    size, packets = 4096, b""
    version = bytes([1, 8]) if ctf == 1 else struct.pack("<BB3xI", 2, 0, 44 * 8)
    header_size = 35 + len(version)
    for start in range(0, len(text), size - header_size):
        part = text[start : start + size - header_size]
        bits = (header_size + len(part)) * 8
        header = struct.pack("<I16sIII3x", 0x75D11D57, uuid.bytes, 0, bits, size * 8) + version
        packets += (header + part).ljust(size, b"\0")
    return packets
