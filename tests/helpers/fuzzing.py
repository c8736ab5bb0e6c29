"""Seeded nonsense. HAVERSACK_FUZZ_ROUNDS multiplies the amount, and HAVERSACK_FUZZ_SEED changes it."""

import math
import os
import random

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor as Field

ROUNDS = int(os.environ.get("HAVERSACK_FUZZ_ROUNDS", 1))
SEED = int(os.environ.get("HAVERSACK_FUZZ_SEED", 1))

ODD_TEXT = [
    "",
    " ",
    "{}",
    "\0",
    "%s%n",
    "é" * 128,
    "x" * 129,
    "@",
    "overflow",
    "-1",
    "1-a",
    "9" * 30 + "-",
    "a.b",
    "\U0010ffff",
]
ODD_NUMBERS = [0.0, -0.0, -1.0, 5e-324, 1e-9, 1e15, 1e308, math.inf, -math.inf, math.nan]
_USUALLY_NEEDED = """
    item items lot lots to container definition count first second held occupant source target recipe tag
    owner zone player receiver request_id transaction operations origin template
"""
_RANGES = {
    Field.CPPTYPE_INT32: (-(2**31), 2**31 - 1),
    Field.CPPTYPE_INT64: (-(2**63), 2**63 - 1),
    Field.CPPTYPE_UINT32: (0, 2**32 - 1),
    Field.CPPTYPE_UINT64: (0, 2**64 - 1),
}


class Fuzzer(random.Random):
    """Fills messages with mostly plausible values, so that many get past the first check."""

    def __init__(self, words):
        """`words(field)` gives the text that would make sense in a field."""
        super().__init__(SEED)
        self.words = words

    def message(self, descriptor):
        message = message_factory.GetMessageClass(descriptor)()
        self.fill(message)
        return message

    def fill(self, message):
        message.SetInParent()
        chosen = {self.choice(oneof.fields) for oneof in message.DESCRIPTOR.oneofs if len(oneof.fields) > 1}
        for field in message.DESCRIPTOR.fields:
            is_choice = field.containing_oneof and len(field.containing_oneof.fields) > 1
            if field in chosen if is_choice else self.random() < self._chance_of(field):
                self._set(message, field)

    def _chance_of(self, field):
        return 0.93 if field.name in _USUALLY_NEEDED.split() else 0.12

    def _set(self, message, field):
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            inner = field.message_type.fields_by_name["value"]
            if inner.message_type:
                self.fill(value[self.scalar(field)])
            else:
                value[self.scalar(field)] = self.scalar(inner)
        elif field.is_repeated:
            for _ in range(self.choice((1, 1, 1, 2, 3))):
                self.fill(value.add()) if field.message_type else value.append(self.scalar(field))
        elif field.message_type:
            self.fill(value)
        else:
            setattr(message, field.name, self.scalar(field))

    def scalar(self, field):
        odd = self.random() < 0.04
        if field.cpp_type in _RANGES:
            low, high = _RANGES[field.cpp_type]
            return (
                self.choice([low, high, min(high, 10**12), min(high, 2**53), 128, 1000])
                if odd
                else self.randint(0, 3)
            )
        if field.cpp_type == Field.CPPTYPE_DOUBLE:
            return self.choice(ODD_NUMBERS if odd else (1.0, 2.5, 3600.0))
        if field.cpp_type == Field.CPPTYPE_ENUM:
            return self.choice((-1, 99)) if odd else self.choice(field.enum_type.values).number
        if field.cpp_type == Field.CPPTYPE_BOOL:
            return self.random() < 0.5
        text = self.choice(ODD_TEXT if odd else self.words(field))
        return text.encode() if field.type == Field.TYPE_BYTES else text

    def mutated(self, data):
        data = bytearray(data)
        for _ in range(self.randint(1, 4)):
            at, size = self.randrange(len(data) + 1), self.choice((0, 1, 1, 2, 9))
            source = self.randrange(len(data) + 1)
            fillers = (
                b"",
                self.randbytes(1),
                bytes(data[source : source + 12]),
                self.choice(b',;"\n\t:[]{}&*!-#%=0().').to_bytes(),
                b"9" * 30,
            )
            data[at : at + size] = self.choice(fillers)
        return bytes(data)
