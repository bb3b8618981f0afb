"""Video in and out, a frame at a time, so that memory does not grow with its length."""

from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from toolkit.errors import InputError
from toolkit.store import atomically
from toolkit.workers import cores


def read_frames(
    path: str | Path, wanted: Collection[int] | None = None, every: int = 1
) -> Iterator[tuple[int, np.ndarray]]:
    """Each frame's number, from 1, and RGB pixels: of the `wanted` frames, or of one in `every` and the last."""
    import av

    last = np.inf if wanted is None else max(wanted, default=0)
    try:
        with av.open(str(path)) as container:
            if not container.streams.video:
                raise InputError(f"{Path(path).name} holds no pictures. Give a video file.")
            stream = container.streams.video[0]
            stream.thread_count = cores()
            for number, (frame, following) in enumerate(pairwise(chain(container.decode(stream), [None])), 1):
                is_due = (number - 1) % every == 0 or following is None
                if frame and is_due and (wanted is None or number in wanted):
                    yield number, frame.to_ndarray(format="rgb24")
                if number >= last:
                    return
    except av.FFmpegError as error:
        raise InputError(
            f"{Path(path).name} cannot be read as a video ({error.strerror}). Download it again."
        ) from None


def write_video(path: str | Path, pictures: Iterable[np.ndarray], rate: float, quality: int = 23) -> None:
    """H.264 from RGB pictures of one size, `rate` to a second. A lower `quality` is sharper and larger."""
    import av

    pictures = iter(pictures)
    if (first := next(pictures, None)) is None:
        raise InputError(f"There are no pictures for {Path(path).name}. Give at least one.")
    height, width = (side // 2 * 2 for side in first.shape[:2])  # players want even sides
    with atomically(Path(path)) as partial, av.open(str(partial), "w") as container:
        options = {"crf": str(quality), "preset": "ultrafast"}
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        stream.width, stream.height, stream.pix_fmt, stream.thread_count = width, height, "yuv420p", 1
        for picture in chain([first], pictures):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture[:height, :width]), "rgb24"))
            )
        container.mux(stream.encode())
