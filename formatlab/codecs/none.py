"""No compression."""

from formatlab.codecs.base import Bytes, Codec
from formatlab.codecs.decoding import too_large


def _decompress(data: Bytes, limit: int) -> Bytes:
    if len(data) > limit:
        raise too_large("uncompressed", limit)
    return data


CODEC = Codec("none", "formatlab", "", lambda data, level: data, _decompress, splittable=True)
