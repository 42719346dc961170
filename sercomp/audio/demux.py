"""The decoded frames of an audio track, from FFmpeg's libraries through PyAV."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import av
from av.container import InputContainer

from sercomp.audio.container import Part
from sercomp.audio.stream import CORRUPT, CUT_SHORT
from sercomp.errors import AudioError

#: No playlist format is among these, so a file cannot make FFmpeg open another file or an address.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,dts,dv,eac3,flac,flv,gsm,ircam,matroska,mov,mp3,mpeg,mpegts,mxf,"
    "nistsphere,ogg,rm,tta,voc,w64,wav,wv"
)
#: These may be joined or cut at any byte, which leaves a tag or half a packet that does not decode.
_BROADCAST = ("aac", "mp3", "mpeg", "mpegts")
_MOST_BAD_PACKETS = 5
_AAC_HEADER, _AAC_RATE_BITS = re.compile(rb"\xff[\xf0-\xf9](.)", re.DOTALL), 0x3C
#: A decoder that starts in the middle of a track needs some sound to settle.
_SETTLING_SECONDS = 1
#: Where a frame's packet is in the file, and the frame's time: together they know it again after a seek.
Place = tuple[int | None, float | None]


@contextmanager
def opened(part: Part) -> Iterator[InputContainer]:
    options = {"protocol_whitelist": "file,subfile", "format_whitelist": _CONTAINERS}
    if part.outgrew_header:
        options["ignore_length"] = "1"
    address = f"subfile,,start,{part.first},end,{part.end},,:file:{part.path}"
    try:
        with av.open(address, container_options=options) as container:
            yield container
    except av.FFmpegError as error:
        raise AudioError(CORRUPT) from error


def format_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def frames_from(part: Part, track: int, place: Place | None) -> Iterator[tuple[Place, av.AudioFrame]]:
    """A track's frames, from its start or from a place that an earlier reading gave."""
    if place and place[0] and place[1]:
        # Seeking is inexact or impossible in many files, so it counts only when it leads to that very frame.
        frames, found = _frames(part, track, place[1] - _SETTLING_SECONDS), None
        with suppress(AudioError):
            found = next((pair for pair in frames if pair[0] == place or (pair[0][0] or 0) > place[0]), None)
        if found and found[0] == place:
            yield found
            yield from frames
            return
    for found in _frames(part, track):
        if place in (None, found[0]):
            place = None
            yield found


def _frames(part: Part, track: int, seek: float | None = None) -> Iterator[tuple[Place, av.AudioFrame]]:
    with opened(part) as container:
        if track >= len(container.streams.audio):
            return
        stream, name = container.streams.audio[track], format_of(container)
        if seek is not None:
            container.seek(round(seek * av.time_base))
        decoder, aac_rate, reached, n_bad = stream.codec_context, None, 0.0, 0
        # These formats state one length, which is that of their longest stream.
        for packet in container.demux() if name in ("matroska", "flv") else container.demux(stream):
            if packet.pts is not None and packet.time_base:
                reached = max(reached, float((packet.pts + 2 * (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream:
                continue
            # The AAC decoder would stay at its first rate.
            header = _AAC_HEADER.match(bytes(packet)) if decoder.name == "aac" and name in _BROADCAST else None
            if header and aac_rate not in (None, aac_rate := header[1][0] & _AAC_RATE_BITS):
                decoder = av.AudioCodecContext.create("aac", "r")
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                if (n_bad := n_bad + 1) > _MOST_BAD_PACKETS * (name in _BROADCAST):
                    raise AudioError(CUT_SHORT if packet.is_corrupt else CORRUPT) from None
                continue
            for frame in frames:
                n_bad = 0
                yield (packet.pos, frame.time), frame
        if reached < _stated_seconds(container, stream, part) - 0.2 or (n_bad and name == "aac"):
            raise AudioError(CUT_SHORT)


def _stated_seconds(container: InputContainer, stream: av.AudioStream, part: Part) -> float:
    """The length that the header promises, or zero where FFmpeg only estimates one."""
    name, seconds = format_of(container), float((stream.duration or 0) * (stream.time_base or 0))
    if name in ("matroska", "flv"):
        return (container.duration or 0) / av.time_base - 0.3
    if name == "mp3":
        # An estimate comes from the file's size, so it cannot promise more bytes than there are.
        return seconds if seconds * (stream.codec_context.bit_rate or 0) / 8 > part.end - part.first else 0
    return seconds if name in ("aiff", "ape", "flac", "mov", "mxf", "nistsphere", "tta", "wv") else 0
