"""Runs cases in this process, through libheddle's C interface."""

import ctypes
from contextlib import ExitStack
from ctypes import Structure, byref, c_char_p, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

from differential.case import Buffer, Case, Scalar

_TYPE_KINDS = {name: kind for kind, name in enumerate("int8 uint8 int16 uint16 int32 uint32 int64 uint64".split(), 2)}
_TYPE_KINDS |= {"float32": 12, "float64": 13}
_ON = 1


class Handle(c_void_p):
    """As a result, it stays a pointer where c_void_p would become an int."""


class Dim(Structure):
    _fields_ = [(axis, c_int64) for axis in "xyz"]


class Type(Structure):
    _fields_ = [("opaque", c_uint32 * 4)]


class View(Structure):
    _fields_ = [("buffer", c_void_p), ("opaque", c_uint64 * 11)]


class Grid(Structure):
    _fields_ = [("opaque", c_uint64 * 8)]


class Arg(Structure):
    _fields_ = [("opaque", c_uint64 * 13)]


class ProgramDesc(Structure):
    _fields_ = [("path", c_char_p), ("source", c_char_p), ("unused", c_void_p * 4), ("name", c_char_p),
                ("optimization", c_uint32), ("fast_math", c_uint32), ("verify", c_uint32), ("inlining", c_uint32)]


_RESULT_TYPES = {"hd_last_error": c_char_p, "hd_status_name": c_char_p, "hd_device_stream": Handle,
                 "hd_type_scalar": Type, "hd_grid_make": Grid, "hd_arg_int": Arg, "hd_arg_view": Arg}


class HeddleError(Exception):
    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


class Library:
    """One context, so that the compiler stays warm, with the devices that have been asked for and one program."""

    def __init__(self, path: Path) -> None:
        self.c = ctypes.CDLL(str(path))
        for name, result in _RESULT_TYPES.items():
            getattr(self.c, name).restype = result
        self.context = self._make("hd_context_create_sized", None, c_size_t(0))
        self.devices: dict[str, c_void_p] = {}
        self.program = c_void_p()
        self.program_key: object = None

    def device(self, selector: str) -> c_void_p:
        if selector not in self.devices:
            self.devices[selector] = self._make("hd_device_open", self.context, selector.encode())
        return self.devices[selector]

    def load(self, source: str, optimization: int, verify: bool) -> None:
        if self.program_key == (source, optimization, verify):
            return
        self.c.hd_release(self.program)
        self.program, self.program_key = c_void_p(), None
        desc = ProgramDesc(source=source.encode(), name=b"generated.c", optimization=optimization + 1,
                           verify=_ON * verify)
        self.program = self._make("hd_program_create_sized", self.context, byref(desc), c_size_t(ctypes.sizeof(desc)))
        self.program_key = (source, optimization, verify)

    def run(self, case: Case, selector: str) -> list[bytes]:
        """The contents of the case's outputs after its launch."""
        device = self.device(selector)
        stream = self.c.hd_device_stream(device)
        with ExitStack() as held:
            kernel = self._make("hd_kernel_load", device, self.program, case.name.encode())
            held.callback(self.c.hd_release, kernel)
            views = {buffer.name: self._upload(device, buffer, held) for buffer in case.arguments
                     if isinstance(buffer, Buffer)}
            arguments = (Arg * len(case.arguments))(*(
                self.c.hd_arg_int(c_int64(argument.value)) if isinstance(argument, Scalar)
                else self.c.hd_arg_view(views[argument.name]) for argument in case.arguments))
            grid = self.c.hd_grid_make(Dim(*case.range), Dim(*case.group or ()), c_uint64(case.shared_bytes))
            self._call("hd_launch", stream, kernel, grid, arguments, c_size_t(len(arguments)))
            results = [ctypes.create_string_buffer(len(buffer.contents())) for buffer in case.outputs]
            for buffer, result in zip(case.outputs, results):
                self._call("hd_download", stream, result, c_size_t(len(result)), views[buffer.name])
        return [result.raw for result in results]

    def _upload(self, device: c_void_p, buffer: Buffer, held: ExitStack) -> View:
        view, contents = View(), buffer.contents()
        self._call("hd_alloc", device, self.c.hd_type_scalar(_TYPE_KINDS[buffer.dtype]), Dim(*buffer.size), byref(view))
        held.callback(self.c.hd_release, c_void_p(view.buffer))
        self._call("hd_upload", self.c.hd_device_stream(device), view, contents, c_size_t(len(contents)))
        return view

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.c, name)(*arguments):
            raise HeddleError(self.c.hd_status_name(status).decode(), self.c.hd_last_error().decode(errors="replace"))

    def _make(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self._call(name, *arguments, byref(handle))
        return handle
