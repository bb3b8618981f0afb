"""The organiser's names and ranges."""

import numpy as np

PATIENT, WEEK, FVC, PERCENT, AGE, SEX, SMOKING = "Patient", "Weeks", "FVC", "Percent", "Age", "Sex", "SmokingStatus"
KEY, CONFIDENCE = "Patient_Week", "Confidence"
SCORED, SCAN = "scored", "scan"
FIRST_VISIT = [WEEK, FVC, PERCENT, AGE, SEX, SMOKING]
SEXES = ("Male", "Female")
HABITS = ("Ex-smoker", "Never smoked", "Currently smokes")
WEEKS = np.arange(-12, 134)
SCORED_VISITS = 3
