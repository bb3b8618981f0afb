"""Steps and their headings, from a phone that is held flat and faces forwards."""

from typing import NamedTuple

import numpy as np

RATE = 50
FASTEST_HZ, LEAST_BOUNCE = 3.0, 0.8
PERIODS = (0.3, 1.0)
TURN_SECONDS = 0.3


class Steps(NamedTuple):
    """An array each, with an entry for each step. Angles are radians, anticlockwise from east."""

    time: np.ndarray
    period: np.ndarray
    bounce: np.ndarray
    """How far the acceleration's peak stands out."""
    compass: np.ndarray
    heading: np.ndarray
    """By the gyroscope, which steel does not deflect, turned to agree with the compass over the whole path."""
    turn: np.ndarray


NO_STEPS = np.empty((len(Steps._fields), 0), np.float32)


def find_steps(acceleration: np.ndarray, rotation: np.ndarray, gyroscope: np.ndarray) -> np.ndarray:
    """The columns of `Steps`, from sensors that are each rows of time, x, y and z."""
    from scipy import ndimage, signal

    if not (len(acceleration) and len(rotation)) or np.ptp(acceleration[:, 0]) < 1:
        return NO_STEPS
    ticks = np.arange(acceleration[0, 0], acceleration[-1, 0], 1 / RATE)
    force = np.interp(ticks, acceleration[:, 0], np.linalg.norm(acceleration[:, 1:], axis=1))
    smooth = signal.filtfilt(*signal.butter(2, FASTEST_HZ, fs=RATE), force)
    peaks, found = signal.find_peaks(smooth, prominence=LEAST_BOUNCE, distance=PERIODS[0] * RATE, wlen=1.2 * RATE)
    if len(peaks) < 2:
        return NO_STEPS
    time, angles = ticks[peaks], _headings(ticks, rotation, gyroscope)
    before, after = (np.interp(time + side * TURN_SECONDS, ticks, angles[1]) for side in (-1, 1))
    steady = ndimage.uniform_filter1d(angles, RATE // 2)[:, peaks]  # the phone sways with each step
    return np.array([time, np.gradient(time).clip(*PERIODS), found["prominences"], *steady, abs(after - before)], "f4")


def _headings(ticks: np.ndarray, rotation: np.ndarray, gyroscope: np.ndarray) -> np.ndarray:
    """By compass and by gyroscope. A rotation vector is the x, y and z of a quaternion from the phone to the world."""
    times, x, y, z = rotation.T
    w = np.sqrt((1 - x * x - y * y - z * z).clip(0))
    compass = np.interp(ticks, times, np.unwrap(np.arctan2(1 - 2 * (x * x + z * z), 2 * (x * y - z * w))))
    if not len(gyroscope):
        return np.array([compass, compass])
    up = 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)
    spin = [
        np.interp(ticks, times, share) * np.interp(ticks, gyroscope[:, 0], rate)
        for share, rate in zip(up, gyroscope[:, 1:].T, strict=True)
    ]
    turned = np.cumsum(np.sum(spin, axis=0)) / RATE
    return np.array([compass, turned + np.mean(compass - turned)])
