"""Prints the name of the first CUDA card, or says why there is none and fails.

It asks the driver itself, so that it needs no build, and so that a bug in Heddle cannot pass for a missing card.
"""

import ctypes
import sys


class NoCard(Exception):
    pass


def call(driver: ctypes.CDLL, function: str, *arguments: object) -> None:
    if error := getattr(driver, function)(*arguments):
        name = ctypes.c_char_p()
        is_named = driver.cuGetErrorName(error, ctypes.byref(name)) == 0 and name.value is not None
        raise NoCard(f"{function} gave error {error}" + (f", {(name.value or b'').decode()}" if is_named else ""))


def first_card() -> str:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise NoCard(f"NVIDIA's driver is not installed ({error})") from error
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    call(driver, "cuInit", 0)
    call(driver, "cuDeviceGet", ctypes.byref(device), 0)
    call(driver, "cuDeviceGetName", name, len(name), device)
    if b"Heddle test driver" in name.value:
        raise NoCard("the libcuda.so.1 on the library path is the test driver; --rehearse is for that")
    return name.value.decode(errors="replace")


def main() -> int:
    try:
        print(first_card())
    except NoCard as reason:
        print(reason)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
