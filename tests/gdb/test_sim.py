"""gdb on the sim device."""

from gdb.session import Session, at, frames, heddle_run, line, prints, stops

LOCALS = ["locals", "scale=10", "out=zeros:6", "--print", "out", "--device"]
FIFTH = "if hd_thread.global_id.x == 5"


class Sim(Session):
    def test_one_thread_has_a_backtrace_parameters_and_locals(self) -> None:
        self.converse(
            heddle_run(*LOCALS, "sim"),
            f"break {at('twice-return')} {FIFTH}",
            stops("run", "twice-return"),
            frames(("twice", "twice-return"), ("weigh", "weigh"), ("locals", "odd")),
            ("backtrace", r"^#3 .* hd_run_thread (?s:.*) hd_launch "),
            prints("value", "13"),
            prints("doubled", "26"),
            "up",
            ("info args", "^value = 13\nfactor = 10$"),
            "up",
            ("info locals", r"^i = 5\nboth = \{low = 5, high = 2.5\}\ntable = \{7, 8, 10, 12\}\nsum = 13$"),
            prints("out.size.x", "6"),
            prints("primes", "{2, 3, 5, 7}"),
            "down",
            "set variable factor = 1",
            ("continue", "^2 100 9 260 10 26$"),
        )

    def test_step_next_and_finish_follow_the_source(self) -> None:
        self.converse(
            heddle_run(*LOCALS, "sim"),
            f"break locals {FIFTH}",
            stops("run", "first"),
            stops("step", "second"),
            stops(f"until {line('sum')}", "sum"),
            stops("next", "add"),
            stops("next 2", "odd"),
            ("step", rf"^weigh \(value=13, factor=10\) at .*{at('weigh')}$"),
            ("step", rf"^twice \(value=13\) at .*{at('twice')}$"),
            ("finish", r"// @weigh\nValue returned is \$\d+ = 26$"),
            stops("finish", "odd"),
            stops("next 2", "store"),
            prints("sum", "260"),
        )

    def test_step_stays_out_of_the_simulator_and_with_its_thread(self) -> None:
        self.converse(
            heddle_run("builtins", "out=iota:8,2", "count=0", "--device", "sim,shape=tiny"),
            "break builtins if hd_thread.global_id.x == 5 && hd_thread.global_id.y == 1",
            stops("run", "math"),
            *(stops("step", mark) for mark in ("shuffle", "atomic", "assert", "printf", "collective", "end")),
            prints("(int)(other * other + 0.5)", "12"),
            prints("hd_thread.local_id", "{x = 1, y = 1, z = 0}"),
            prints("hd_thread.group_id.x", "1"),
            prints("hd_thread.lane_id + 10 * hd_thread.warp_id + 100 * hd_thread.warp_size", "411"),
        )

    def test_the_others_run_while_a_thread_steps_over_a_barrier(self) -> None:
        self.converse(
            heddle_run("reverse", "data=iota:8", "--print", "data", "--device", "sim"),
            f"break {at('barrier')} {FIFTH}",
            stops("run", "barrier"),
            prints("tile[0]@2", "{4, 5}"),
            stops("next", "after"),
            prints("hd_thread.global_id.x", "5"),
            prints("tile", "{4, 5, 6, 7}"),
            "watch -location data[7]",
            ("continue", "^Old value = 7\nNew value = 4$"),
            prints("hd_thread.global_id.x", "7"),
        )

    def test_the_automatic_mode_is_sequential_under_a_debugger(self) -> None:
        launch = ["tens", "out=zeros:40", "--device"]
        trace = f'dprintf {at("tens")},"%d/%d ",(int)hd_thread.global_id.x,$_thread'
        self.converse(
            heddle_run(*launch, "sim,mode=auto,multiprocessors=4"),
            trace,
            ("run", "^" + "".join(f"{x}/1 " for x in range(40))),
        )
        for mode, threads in ("auto", "1"), ("parallel", "4"):
            self.converse(
                heddle_run(*launch, f"sim,mode={mode},multiprocessors=4"),
                "break tens",
                "run",
                ("thread apply all -q echo x", rf"\Ax{{{threads}}}\Z"),
            )
