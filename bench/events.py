"""The events table's rows. Every value follows from the serial number, so the right answer needs no reader."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.rows import FIRST_DAY, Integers, amounts_of, serial_range

# Two users share this many places, split anywhere from 1:15 to 15:1.
_PAIR = 16
_GOLDEN_SECTION = (math.sqrt(5) - 1) / 2
_MICROSECONDS_APART = 250_000
_PANICS = 16

_ACTIONS = ("play", "pause", "seek", "browse", "rate", "subscribe", "share")
_REGIONS = ("eu-west", "eu-north", "us-east", "us-west", "ap-south", "ap-east", "sa-east", "af-south")
_PLANS = ("free", "basic", "family")
_PLAYERS = ("web", "tv", "phone", "tablet", "console")
# Around a token and a number. The last is in `_PANICS` rows only.
_LOG_LINES = (
    ("info: stream ", " started at ", " kbit/s"),
    ("info: licence ", " renewed by edge-", ""),
    ("warn: buffer of player ", " ran dry for ", " ms"),
    ("debug: wrote /spool/", ".part, ", " blocks"),
    ("panic: lost the lease on ", " after ", " attempts"),
)


@dataclass(frozen=True)
class Events:
    """A table of `count` rows in time order.

    Each row also has a place in a second order, in which neighbours come from files far apart. Users take their rows
    from that order, so the rows of a user, or of a range of users, are spread over the files.
    """

    count: int

    def rows(self, serials: Integers) -> pa.Table:
        places, dice = self._places_of(serials), _Dice(serials)
        users = self.users_of(serials)
        plan, order = _pick(_PLANS, users % len(_PLANS)), self.orders_of(serials)
        return pa.table(
            {
                "event_id": event_ids_of(serials),
                "user_id": users,
                "ts": pa.array(FIRST_DAY * 86_400_000_000 + serials * _MICROSECONDS_APART, pa.timestamp("us")),
                "action": _pick(_ACTIONS, dice.roll(len(_ACTIONS))),
                "region": _pick(_REGIONS, dice.roll(len(_REGIONS))),
                "url": _text("https://video.example/watch/", dice.roll(90_000), "?t=", dice.roll(120)),
                "amount": amounts_of(serials),
                "message": _log_lines(np.where(places < _PANICS, -1, dice.roll(4)), tokens_of(serials), dice.roll(900)),
                "tags": _lists(_text("genre-", dice.roll(30)), self.playlists_of(serials)),
                "identities": _identities(users),
                "attributes": _text('{"plan":"', plan, '","order":"', order, '","seats":', 1 + dice.roll(4), "}"),
                "client": pa.StructArray.from_arrays(
                    [_pick(_PLAYERS, dice.roll(len(_PLAYERS))), pa.array(dice.roll(12), pa.int32())],
                    ["player", "version"],
                ),
            }
        )

    def users_of(self, serials: Integers) -> Integers:
        """A user has from 1 to 15 rows, and 8 on average."""
        pair, place = np.divmod(self._places_of(serials), _PAIR)
        users: Integers = 2 * pair + (place > pair % (_PAIR - 1))
        return users

    def orders_of(self, serials: Integers) -> pa.Array:
        """`attributes ->> 'order'`, which is unique."""
        return _text("o-", self._places_of(serials))

    def playlists_of(self, serials: Integers) -> pa.Array:
        """The rare element of `tags`, which about 16 rows share."""
        return _text("playlist-", self._places_of(serials) % self._playlists)

    def with_playlist_of(self, serial: int) -> Integers:
        first = self._places_of(serial_range(serial, 1))[0] % self._playlists
        return self._serials_at(np.arange(first, self.count, self._playlists))

    def with_user_of(self, serial: int) -> Integers:
        first = self._places_of(serial_range(serial, 1))[0] // _PAIR * _PAIR
        pair = self._serials_at(np.arange(first, min(first + _PAIR, self.count)))
        own: Integers = pair[self.users_of(pair) == self.users_of(serial_range(serial, 1))]
        return own

    def user_ranges(self, matches: int) -> Sequence[int]:
        """The first places of the ranges of users that have exactly `matches` rows."""
        pairs, rest = divmod(matches, _PAIR)
        # The range ends within a pair, which must be split just there.
        first_pair = (rest - 1 - pairs) % (_PAIR - 1)
        return range(first_pair * _PAIR, self.count - matches + 1, _PAIR * (_PAIR - 1))

    def in_user_range(self, first_place: int, matches: int) -> Integers:
        """The serial numbers, in the order of their users."""
        return self._serials_at(serial_range(first_place, matches))

    @property
    def _playlists(self) -> int:
        return self.count // 16 + 1

    @cached_property
    def _stride(self) -> int:
        """Any 8 multiples of it in a row are more than a sixteenth of the table apart."""
        return next(n for n in itertools.count(round(self.count * _GOLDEN_SECTION)) if math.gcd(n, self.count) == 1)

    def _places_of(self, serials: Integers) -> Integers:
        return serials * pow(self._stride, -1, self.count) % self.count

    def _serials_at(self, places: Integers) -> Integers:
        return places * self._stride % self.count


def event_ids_of(serials: Integers) -> pa.Array:
    return _hex(_scrambled(serials, 1), _scrambled(serials, 2))


def tokens_of(serials: Integers) -> pa.Array:
    """The 16 characters within `message` that no other row has."""
    return _hex(_scrambled(serials, 3))


def emails_of(users: Integers) -> pa.Array:
    """`identities['email'][1].id`."""
    return _text("viewer", users, "@mail.example")


class _Dice:
    """Independent small numbers for each row, cut from 63 random bits."""

    def __init__(self, serials: Integers) -> None:
        self._bits: Integers = (_scrambled(serials, 4) >> np.uint64(1)).astype(np.int64)

    def roll(self, sides: int) -> Integers:
        self._bits, rolled = np.divmod(self._bits, sides)
        return rolled


def _scrambled(serials: Integers, salt: int) -> NDArray[np.uint64]:
    """SplitMix64's finalizer, which is one to one."""
    bits: NDArray[np.uint64] = serials.astype(np.uint64) + np.uint64(salt << 48)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits


def _hex(*words: NDArray[np.uint64]) -> pa.Array:
    digits = pa.py_buffer(np.stack(words, axis=1).astype(">u8").tobytes().hex().encode())
    return pa.Array.from_buffers(pa.binary(16 * len(words)), len(words[0]), [None, digits]).cast(pa.string())


def _pick(words: Sequence[str], choices: Integers) -> pa.Array:
    return pa.array(words).take(choices % len(words))


def _text(*parts: str | Integers | pa.Array) -> pa.Array:
    texts = (part if isinstance(part, str) else pc.cast(part, pa.string()) for part in parts)
    return pc.binary_join_element_wise(*texts, "")


def _log_lines(kinds: Integers, tokens: pa.Array, numbers: Integers) -> pa.Array:
    before, between, after = (_pick(words, kinds) for words in zip(*_LOG_LINES, strict=True))
    return _text(before, tokens, between, numbers, after)


def _interleaved(*columns: pa.Array) -> pa.Array:
    values = pa.concat_arrays(columns)
    return values.take(np.arange(len(values)).reshape(len(columns), -1).T.ravel())


def _offsets(count: int, length: int) -> pa.Array:
    return pa.array(np.arange(count + 1, dtype=np.int32) * length)


def _lists(*elements: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(_offsets(len(elements[0]), len(elements)), _interleaved(*elements))


def _identities(users: Integers) -> pa.Array:
    def identity(ids: pa.Array, verified: bool) -> pa.Array:
        return pa.StructArray.from_arrays([ids, pa.repeat(verified, len(ids))], ["id", "verified"])

    emails = _lists(identity(emails_of(users), True))
    devices = _lists(identity(_text("tv-", users), True), identity(_text("app-", users), False))
    kinds = _pick(("email", "device"), np.arange(2 * len(users)))
    return pa.MapArray.from_arrays(_offsets(len(users), 2), kinds, _interleaved(emails, devices))
