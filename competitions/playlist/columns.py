"""The names in the playlist data. Tracks are under the toolkit's `item`, by URI."""

from toolkit.data import Task
from toolkit.retrieval.lists import ITEM

TASK = Task("custom", (ITEM,))
LISTED = 500
URI = "spotify:track:[0-9A-Za-z]{22}"

PID, TITLE, HOLDOUTS, SCENARIO = "pid", "name", "num_holdouts", "scenario"
"""A row is a playlist."""
POSITION, SCORED = "pos", "scored"
"""The truth and the seeds have a line for each track of a playlist."""
NAME, ARTIST, ARTIST_NAME, ALBUM = "track_name", "artist", "artist_name", "album_uri"
"""The table of tracks is indexed by URI."""
SEEDS, TRACKS, AUDIO = "seeds", "tracks", "audio"
"""The side tables."""
