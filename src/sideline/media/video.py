"""Video files, read as far as they can be."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer

from sideline.core.errors import SidelineError
from sideline.media.clock import Clock
from sideline.media.picture import Display, VideoFrame
from sideline.media.source import Damage, Frame, Source

# Formats that hold their own data. Playlists, which point at other files and URLs, are not among them.
# The audio formats are here so that such a file is refused for the right reason.
FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg,gif,ivf,dv,nut,yuv4mpegpipe,wav,mp3,flac,aac,aiff,caf"
BROWSER_CODECS = {"mov": {"h264", "vp9"}, "matroska": {"vp8", "vp9"}}
SKIPPED_BYTES = 512  # more than Matroska puts between two packets


def open_container(path: Path) -> tuple[InputContainer, av.VideoStream]:
    try:
        container = av.open(str(path.absolute()), options={"format_whitelist": FORMATS}, metadata_errors="ignore")
    except av.FFmpegError as error:
        with path.open("rb") as file:
            if file.read(8)[4:] == b"ftyp":
                raise SidelineError(
                    f"{path} is truncated or damaged: its index is lost, so no frame can be read"
                ) from error
        raise SidelineError(f"{path} is not a video or an image in a format that Sideline reads") from error
    films = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
    if not films or films[0].codec_context is None:
        cause = "audio only, and no video" if container.streams.audio and not films else "no video that can be decoded"
        container.close()
        raise SidelineError(f"{path} holds {cause}")
    return container, films[0]


def family(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def _declared_end_s(container: InputContainer, stream: av.VideoStream) -> float | None:
    """When the file's header says its last packet ends, where a format records that."""
    tick = float(stream.time_base or 0)
    match family(container):
        case "avi":  # FFmpeg scales an AVI's duration down to the bytes present, but not its frame count
            return stream.frames * tick
        case "mov" if stream.duration:
            return ((stream.start_time or 0) + stream.duration) * tick
        case "matroska" if container.duration:
            return container.duration / av.time_base
    return None


@dataclass
class _Tally:
    packets: int = 0
    frames: int = 0
    patched: int = 0
    end_s: float = 0.0
    damaged: bool = False


class Video(Source):
    def __init__(self, path: Path) -> None:
        self.path, self.damage = path, Damage()
        container, stream = open_container(path)
        with container:
            self._rate = float(stream.average_rate or stream.guessed_rate or 30)
            with closing(self._decode(container, stream, Clock(1 / self._rate), _Tally())) as frames:
                first = next(frames, None)
            if first is None:
                raise SidelineError(f"{path} is truncated or damaged: none of its frames can be decoded")
            self.display = Display(stream, first)
            self.size = self.display.size
            duration_s = (container.duration or 0) / av.time_base
            self.expected_frames = stream.frames or round(duration_s * self._rate) or None
            self.plays_in_browser = (
                stream.codec_context.name in BROWSER_CODECS.get(family(container), ())
                and first.format.name in ("yuv420p", "yuvj420p")
                and not first.interlaced_frame
                and first.width * first.height <= 4096 * 2304
            )

    def __iter__(self) -> Iterator[Frame]:
        container, stream = open_container(self.path)
        clock, tally, tick = Clock(1 / self._rate), _Tally(), float(stream.time_base or 0)
        with container:
            stream.thread_type = "AUTO"
            # AVI stores no display times, but a frame leaves the decoder at a steady decode time.
            by_decode_time = family(container) == "avi"
            for raw in self._decode(container, stream, clock, tally):
                stamp = raw.dts if by_decode_time else raw.pts
                if not tally.frames and tally.damaged and stream.start_time is not None:
                    clock.start_s = stream.start_time * tick
                time_s = clock.tick(None if stamp is None else stamp * tick)
                self.start_s = clock.start_s or 0.0
                tally.patched += raw.is_corrupt
                yield VideoFrame(tally.frames, time_s, self.size, raw, self.display)
                tally.frames += 1
            missing_s = (_declared_end_s(container, stream) or 0) - tally.end_s
        # Headers round, and reordered frames blur the end, so a short shortfall counts only with other evidence.
        cut_short = missing_s > (0 if tally.damaged else 3.5 * clock.step_s)
        undecoded = tally.packets - tally.frames if tally.damaged else 0
        self.damage = clock.damage(missing_s if cut_short else 0, undecoded, tally.patched)

    @staticmethod
    def _decode(
        container: InputContainer, stream: av.VideoStream, clock: Clock, tally: _Tally
    ) -> Generator[av.VideoFrame, None, None]:
        """Every frame that can be decoded, stepping over what cannot."""

        def decode(packet: "av.Packet | None") -> list[av.VideoFrame]:
            try:
                return stream.codec_context.decode(packet)
            except av.FFmpegError:
                suspect()
                return []

        def suspect() -> None:
            tally.damaged = True
            clock.suspect()

        # Matroska's length is that of its longest stream, and it skips bad data without an error.
        matroska, next_byte = family(container) == "matroska", None
        try:
            for packet in container.demux() if matroska else container.demux(stream):
                if not packet.size:
                    continue
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None and packet.time_base:
                    tally.end_s = max(tally.end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
                if matroska and packet.pos is not None:
                    if next_byte is not None and packet.pos - next_byte > SKIPPED_BYTES:
                        suspect()
                    next_byte = max(next_byte or 0, packet.pos) + packet.size  # laced packets share a position
                if packet.stream_index == stream.index:
                    tally.packets += not packet.is_discard
                    if packet.is_corrupt:
                        suspect()
                    yield from decode(packet)
        except av.FFmpegError:
            suspect()
        yield from decode(None)
