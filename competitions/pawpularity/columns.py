"""The download's column names."""

KEY, TARGET = "Id", "Pawpularity"
FLAGS = [
    *("Subject Focus", "Eyes", "Face", "Near", "Action", "Accessory"),
    *("Group", "Collage", "Human", "Occlusion", "Info", "Blur"),
]
LOWEST, HIGHEST = 1, 100
