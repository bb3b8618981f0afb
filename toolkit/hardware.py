"""What this machine offers."""

import ctypes
import sys
from functools import cache


@cache
def has_cuda() -> bool:
    """Asks the driver itself, since importing torch to find out takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0
