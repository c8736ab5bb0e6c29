"""A namespace's Redis keys as JSON, type by type, so that any Redis can load them and a person can diff them.

Bytes that are not printable ASCII are written as in a URL.
"""

import string
from urllib.parse import quote_from_bytes, unquote_to_bytes

_PLAIN = (string.punctuation + " ").translate(str.maketrans("", "", '%"\\'))


def _text(raw):
    return quote_from_bytes(raw, safe=_PLAIN)


def _texts(mapping):
    return {_text(field): _text(value) for field, value in sorted(mapping.items())}


def _bytes(mapping):
    return {unquote_to_bytes(field): unquote_to_bytes(value) for field, value in mapping.items()}


def _value_of(redis, key, kind):
    match kind:
        case "string":
            return _text(redis.get(key))
        case "hash":
            return _texts(redis.hgetall(key))
        case "list":
            return [_text(each) for each in redis.lrange(key, 0, -1)]
        case "zset":
            return {
                _text(member): f"{score:.0f}" for member, score in redis.zrange(key, 0, -1, withscores=True)
            }
        case "stream":
            return {entry_id.decode(): _texts(fields) for entry_id, fields in redis.xrange(key)}
    raise ValueError(f"{key} is a {kind}")


def dump(redis, namespace):
    keys = {}
    for key in sorted(redis.scan_iter(f"{namespace}:*", count=1000)):
        kind, expiry = redis.type(key).decode(), redis.pexpiretime(key)
        keys[_text(key).removeprefix(f"{namespace}:")] = {
            "type": kind,
            "expires_at_ms": expiry if expiry > 0 else None,
            "value": _value_of(redis, key, kind),
        }
    return keys


def load(redis, namespace, keys):
    with redis.pipeline(transaction=False) as writes:
        for name, stored in keys.items():
            key, value = unquote_to_bytes(f"{namespace}:{name}"), stored["value"]
            match stored["type"]:
                case "string":
                    writes.set(key, unquote_to_bytes(value))
                case "hash":
                    writes.hset(key, mapping=_bytes(value))
                case "list":
                    writes.rpush(key, *map(unquote_to_bytes, value))
                case "zset":
                    writes.zadd(key, _bytes(value))
                case "stream":
                    for entry_id, fields in value.items():
                        writes.xadd(key, _bytes(fields), id=entry_id)
            if stored["expires_at_ms"]:
                writes.pexpireat(key, stored["expires_at_ms"])
        writes.execute()
