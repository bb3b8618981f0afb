"""The names and measures that the organiser fixed."""

from toolkit.data import Task

WIDTH, HEIGHT = 1280, 720
FRAME_RATE, SNAP_FRAME = 59.94, 10
FIELD_LENGTH, FIELD_WIDTH = 120.0, 160 / 3
"""In yards, end zones included."""
PLAYERS = 22

KEY = "video_frame"
FILE_BOX = ["left", "width", "top", "height"]
"""In the files' order, which is not the usual one."""
SIZES = ["left", "top", "width", "height"]

VIDEO, FRAME, PLAY, VIEW = "video", "frame", "play", "view"
IMPACT, SIDELINE = "impact", "sideline"
"""Flags on a true box."""
HIT = "hit"
"""The flag on a predicted box that claims an impact."""
DETECTIONS, TRACKING, STILLS = "detections", "tracking", "stills"
"""The side tables."""

TASK = Task("custom", ("label",))
